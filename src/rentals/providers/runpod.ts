import * as z from "zod";
import { RUNPOD_KEY } from "../../config/providers/runpod.ts";
import type { Rent } from "../../config/rentals.ts";
import type { Clock } from "../../github/clock.ts";
import type { Machine, Order, Provider, ProviderClient, Refused } from "./provider.ts";

const API_URL = "https://api.runpod.io/v2";
const VOLUME = "/workspace";
const CONTAINER_GB = 50;
/** On an older driver, PyPI's torch sees no GPU. */
const MIN_CUDA = "13.0";
const ATTEMPTS = 4;
const TIMEOUT = 60_000;

const GPU_IDS: Readonly<Record<string, string>> = {
  H100: "NVIDIA H100 80GB HBM3",
  H200: "NVIDIA H200",
  A100: "NVIDIA A100-SXM4-80GB",
};

const time = z
  .string()
  .nullish()
  .transform((text) => Date.parse(text ?? "") || null);
const podsPage = z.object({
  pods: z.array(
    z.object({
      id: z.string(),
      name: z.string().nullish(),
      status: z.string(),
      cost: z.number().nullish(),
      createdAt: time,
      startedAt: time,
    }),
  ),
  pagination: z.object({ hasNextPage: z.boolean().optional(), nextCursor: z.string().nullish() }).nullish(),
});
const onePod = z.object({
  status: z.string(),
  env: z.record(z.string(), z.string()).nullish(),
  gpu: z.object({ count: z.number().default(1) }).nullish(),
});
const catalog = z.object({
  gpus: z.array(
    z.object({
      id: z.string(),
      price: z.object({ secure: z.number().nullish(), community: z.number().nullish() }).nullish(),
    }),
  ),
});

const problem = z.object({ detail: z.string(), errors: z.unknown().optional() });
const REFUSALS: Readonly<Record<number, Refused["refused"]>> = {
  // No capacity has no code of its own: it is a 400, like a broken rule.
  400: "capacity",
  402: "balance",
  // The account may not use this GPU type, or the key may only read. Waiting cures neither.
  403: "type",
  429: "capacity",
};
const HINTS: Readonly<Record<number, string>> = {
  401: ` Check the secret ${RUNPOD_KEY}.`,
  403: ` Check that ${RUNPOD_KEY} may write to pods.`,
};

export interface RunPodOptions {
  readonly env: NodeJS.ProcessEnv;
  readonly clock: Clock;
  readonly fetch?: typeof fetch;
}

interface Reply {
  readonly status: number;
  readonly text: string;
}

export const runPodClient: ProviderClient = {
  open: (choice, { env, clock }) => new RunPod({ env, clock }, choice),
  isFake: (env) => Boolean(env.RUNPOD_API_URL),
};

/** RunPod's REST API, version 2. Only renting needs the pool's settings. */
export class RunPod implements Provider {
  constructor(
    private readonly options: RunPodOptions,
    private readonly rent?: Partial<Pick<Rent, "image" | "cloud" | "min_cuda">>,
  ) {}

  async list(): Promise<Machine[]> {
    const machines: Machine[] = [];
    for (let query: string | null = ""; query !== null; ) {
      const { pods, pagination } = podsPage.parse(await this.read(`/pods${query}`));
      for (const { id, name, status, cost, createdAt, startedAt } of pods) {
        if (status === "TERMINATED") continue;
        const state = status === "EXITED" || (status === "ERROR" && cost === 0) ? "stopped" : "running";
        machines.push({ id, name: name ?? "", state, usdPerHour: cost || null, createdAt, startedAt });
      }
      const cursor = pagination?.hasNextPage && pagination.nextCursor;
      query = cursor ? `?cursor=${encodeURIComponent(cursor)}` : null;
    }
    return machines;
  }

  async create(order: Order): Promise<Refused | null> {
    const id = GPU_IDS[order.gpu.toUpperCase()] ?? order.gpu;
    const objection = await this.checkPrice(id, order);
    if (objection) return objection;
    const boot = 'import base64, os; exec(base64.b64decode(os.environ.pop("EPM_BOOT")))';
    const reply = await this.send("POST", "/pods", {
      name: order.name,
      image: this.rent?.image,
      cloud: this.rent?.cloud,
      gpu: { id, count: order.shape.count, minCudaVersion: this.rent?.min_cuda ?? MIN_CUDA },
      disk: CONTAINER_GB,
      mounts: { persistent: { size: order.shape.volume_gb, path: VOLUME } },
      ports: ["22/tcp"],
      // Without it the pod gets none of the account's keys, and its image starts no sshd.
      startSsh: true,
      // RunPod's images start their terminal and SSH in that script, which the entry point replaces.
      env: {
        EPM_BOOT: Buffer.from(order.bootScript).toString("base64"),
        EPM_VOLUME: VOLUME,
        EPM_SERVICES: "/start.sh",
      },
      args: JSON.stringify({ entrypoint: ["python3", "-c"], cmd: [boot] }),
    });
    return refusalIn(reply);
  }

  async start({ id }: Machine, { shape, bootScript }: Order): Promise<Refused | null> {
    const path = `/pods/${encodeURIComponent(id)}`;
    // All of `env` is sent back, since it also holds what RunPod put there, such as the SSH keys.
    const { env } = onePod.parse(await this.read(path));
    const EPM_BOOT = Buffer.from(bootScript).toString("base64");
    const unchanged = refusalIn(await this.send("PATCH", path, { env: { ...env, EPM_BOOT } }));
    if (unchanged) return unchanged;
    const reply = await this.send("POST", `${path}/action`, { action: "start" });
    // 409: the change or an earlier try has started it, or it cannot be started.
    const refusal = reply.status === 409 ? null : refusalIn(reply);
    if (refusal) return refusal;
    const { status, gpu } = onePod.parse(
      reply.status === 409 ? await this.read(path) : JSON.parse(reply.text),
    );
    if (reply.status === 409 && ["EXITED", "ERROR"].includes(status))
      return { refused: "capacity", detail: errorOf(reply).message };
    // A pod whose host is full can come up without its GPUs.
    const count = gpu?.count ?? 0;
    return count < shape.count
      ? { refused: "type", detail: `RunPod started it with ${count} of its ${shape.count} GPUs.` }
      : null;
  }

  /** The API takes no price limit. */
  private async checkPrice(id: string, { shape }: Order): Promise<Refused | null> {
    const listing = await this.read("/catalog/gpus")
      .then((reply) => catalog.parse(reply))
      .catch((error: Error) => error);
    if (listing instanceof Error)
      return { refused: "capacity", detail: `Its price is unknown. ${listing.message}` };
    const { price } = listing.gpus.find((gpu) => gpu.id === id) ?? {};
    const each = this.rent?.cloud === "COMMUNITY" ? price?.community : price?.secure;
    if (!each)
      return { refused: "type", detail: `RunPod's ${this.rent?.cloud} cloud has no price for "${id}".` };
    const total = each * shape.count;
    return total > shape.max_usd_per_hour + 1e-9
      ? {
          refused: "type",
          detail: `It costs $${total.toFixed(2)} an hour, and the limit is $${shape.max_usd_per_hour.toFixed(2)}.`,
        }
      : null;
  }

  async stop({ id }: Machine): Promise<void> {
    const reply = await this.send("POST", `/pods/${encodeURIComponent(id)}/action`, { action: "stop" });
    // 409: it is stopped already, or cannot be yet. The caller looks.
    if (reply.status >= 300 && reply.status !== 409 && reply.status !== 404) throw errorOf(reply);
  }

  async delete({ id }: Machine): Promise<void> {
    const reply = await this.send("DELETE", `/pods/${encodeURIComponent(id)}`);
    if (reply.status >= 300 && reply.status !== 404) throw errorOf(reply);
  }

  private async read(path: string): Promise<unknown> {
    const reply = await this.send("GET", path);
    if (reply.status >= 300) throw errorOf(reply);
    return JSON.parse(reply.text);
  }

  /** A throttled request was not carried out. After any other failure, a pod is never ordered again. */
  private async send(method: string, path: string, body?: object): Promise<Reply> {
    const { env, clock, fetch: send = fetch } = this.options;
    const key = env[RUNPOD_KEY]?.trim();
    if (!key)
      throw new Error(`The secret ${RUNPOD_KEY} is not set. Add it to the repository's Actions secrets.`);
    const isRepeatable = method !== "POST" || path !== "/pods";
    for (let attempt = 1; ; attempt++) {
      const mayRepeat = isRepeatable && attempt < ATTEMPTS;
      const response = await send(`${env.RUNPOD_API_URL || API_URL}${path}`, {
        method,
        headers: { authorization: `Bearer ${key}`, "content-type": "application/json", "user-agent": "epm" },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(TIMEOUT),
      }).catch((error: unknown) => (mayRepeat ? null : Promise.reject(error)));
      const isThrottled = response?.status === 429 && attempt < ATTEMPTS;
      if (response && !isThrottled && !(mayRepeat && response.status >= 500))
        return { status: response.status, text: await response.text() };
      await clock.sleep(
        Math.min(TIMEOUT, Number(response?.headers.get("retry-after")) * 1_000 || 250 * 2 ** attempt),
      );
    }
  }
}

/** Null if it was done. Throws if nobody can tell. */
function refusalIn(reply: Reply): Refused | null {
  const { status } = reply;
  if (status < 300) return null;
  if (status >= 500 || status === 408) throw errorOf(reply);
  return { refused: REFUSALS[status] ?? "order", detail: errorOf(reply).message };
}

/** A 422 names its fields only in `errors`. */
function errorOf({ status, text }: Reply): Error {
  const { detail, errors } = problemIn(text) ?? { detail: text };
  const said = [detail, errors && JSON.stringify(errors)].filter(Boolean).join(" ");
  return new Error(`RunPod answered ${status}: ${said.slice(0, 300)}${HINTS[status] ?? ""}`);
}

function problemIn(text: string): z.output<typeof problem> | undefined {
  try {
    return problem.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
