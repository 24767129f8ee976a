import { openAsBlob } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Actor } from "../../pipeline/history/timeline.ts";
import type { Progress } from "../../protocol/runs/progress.ts";
import type { Assignment } from "../assignment.ts";
import type { LiveCommands } from "../job-files.ts";

export const RUN_API = "/api/runs";
/** From the claim. Whether GitHub gives OIDC tokens to an old job is not known, and a late request is suspect. */
export const EXCHANGE_WINDOW = 60 * 60_000;
const TIMEOUTS = { usual: 60_000, figures: 240_000 };

/** So that a token made for one App, or for a cloud, is of no use at another. */
export function audienceOf(app: Actor): string {
  return `epm:${app.login.toLowerCase()}`;
}

/** How a job asks GitHub for an OIDC token. */
export interface IdentityRequest {
  readonly url: string;
  readonly token: string;
}

/** A job's way to its issue through the App. The credential stays in this process's memory. */
export class AppRelay {
  private constructor(
    private readonly appUrl: string,
    private readonly credential: string,
  ) {}

  static async open(
    appUrl: string,
    app: Actor,
    request: IdentityRequest,
    { issue, job }: Assignment,
  ): Promise<AppRelay> {
    const url = new URL(request.url);
    url.searchParams.set("audience", audienceOf(app));
    const { value } = z.object({ value: z.string() }).parse(await call(url.href, request.token));
    const reply = await call(`${appUrl}${RUN_API}/credential`, value, JSON.stringify({ issue, job: job.id }));
    return new AppRelay(appUrl, z.object({ credential: z.string() }).parse(reply).credential);
  }

  async orders(): Promise<LiveCommands | null> {
    return ((await this.call("orders")) as { orders: LiveCommands | null }).orders;
  }

  async show(progress: Progress): Promise<void> {
    await this.call("progress", JSON.stringify(progress));
  }

  /** Resolves to the commit on the results branch. */
  async publish(folder: string, paths: readonly string[]): Promise<string> {
    const form = new FormData();
    for (const path of paths) form.append(path, await openAsBlob(join(folder, path)));
    return z.object({ commit: z.string() }).parse(await this.call("figures", form)).commit;
  }

  private call(route: string, body?: string | FormData): Promise<unknown> {
    return call(`${this.appUrl}${RUN_API}/${route}`, this.credential, body);
  }
}

async function call(url: string, token: string, body?: string | FormData): Promise<unknown> {
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${token}` },
    body,
    redirect: "error",
    signal: AbortSignal.timeout(body instanceof FormData ? TIMEOUTS.figures : TIMEOUTS.usual),
  });
  if (!response.ok)
    throw new Error(
      `${new URL(url).host} answered ${response.status}: ${(await response.text()).slice(0, 300)}`,
    );
  return response.json();
}
