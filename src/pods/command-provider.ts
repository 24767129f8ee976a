import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import type { Rent } from "../config/rentals.ts";
import type { Machine, Order, Provider, Refused } from "./provider.ts";

type Commands = NonNullable<Rent["commands"]>;

/** From sysexits.h. Any other failure of `create` may have left a machine. */
const REFUSALS: Readonly<Record<number, Refused["refused"]>> = {
  75: "capacity",
  69: "type",
  77: "balance",
  78: "order",
};
const CREATE_TIMEOUT = 30 * 60_000;
const TIMEOUT = 10 * 60_000;

const time = z.iso.datetime({ offset: true }).transform(Date.parse).nullish();
const listing = z.array(
  z.object({
    name: z.string(),
    id: z.string().nullish(),
    state: z.enum(["running", "stopped"]),
    usd_per_hour: z.number().nonnegative().nullish(),
    created_at: time,
    started_at: time,
  }),
);

export interface Shell {
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
  readonly hide: (text: string) => string;
}

/** The user's own commands. Every value reaches them as a variable. */
export class CommandProvider implements Provider {
  constructor(
    private readonly commands: Commands,
    private readonly shell: Shell,
  ) {}

  async list(): Promise<Machine[]> {
    const { stdout, failure } = await this.run("list", {});
    if (failure) throw new Error(failure);
    const { data, error } = listing.safeParse(await new Response(stdout).json().catch(() => null));
    if (error) {
      const place = error.issues[0]?.path.join(".");
      throw new Error(
        `The list command's output is not valid${place ? ` at ${place}` : ""}. Print a JSON list like [{"name": "…", "state": "running"}], or [] for none.`,
      );
    }
    return data.map(({ name, id, state, usd_per_hour, created_at, started_at }) => ({
      id: id ?? name,
      name,
      state,
      usdPerHour: usd_per_hour || null,
      createdAt: created_at ?? null,
      startedAt: started_at ?? null,
    }));
  }

  async create({ name, gpu, shape, bootScript }: Order): Promise<Refused | null> {
    const folder = await mkdtemp(join(tmpdir(), "epm-boot-"));
    try {
      await writeFile(join(folder, "boot.py"), bootScript, { mode: 0o600 });
      const { exitCode, failure } = await this.run("create", {
        EPM_POD_NAME: name,
        EPM_POD_GPU: gpu,
        EPM_POD_GPU_COUNT: String(shape.count),
        EPM_POD_VOLUME_GB: String(shape.volume_gb),
        EPM_POD_MAX_USD_PER_HOUR: String(shape.max_usd_per_hour),
        EPM_POD_BOOT: join(folder, "boot.py"),
      });
      if (!failure) return null;
      const refused = REFUSALS[exitCode ?? 0];
      if (!refused) throw new Error(failure);
      return { refused, detail: failure };
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  stop(machine: Machine): Promise<void> {
    return this.change("stop", machine);
  }

  delete(machine: Machine): Promise<void> {
    return this.change("delete", machine);
  }

  private async change(verb: "stop" | "delete", { id, name }: Machine): Promise<void> {
    const { failure } = await this.run(verb, { EPM_POD_NAME: name, EPM_POD_ID: id });
    if (failure) throw new Error(failure);
  }

  private async run(
    verb: "create" | "list" | "stop" | "delete",
    variables: Record<string, string>,
  ): Promise<{ stdout: string; exitCode: number | undefined; failure: string | null }> {
    const { cwd, env, hide } = this.shell;
    const { stdout, all, exitCode, failed, timedOut } = await execa(
      "bash",
      ["-e", "-o", "pipefail", "-c", this.commands[verb]],
      {
        cwd,
        env: { ...env, ...variables },
        extendEnv: false,
        stdin: "ignore",
        all: true,
        reject: false,
        timeout: verb === "create" ? CREATE_TIMEOUT : TIMEOUT,
      },
    );
    const ending = timedOut ? "timed out" : `exited with ${exitCode ?? "a signal"}`;
    const failure = failed
      ? `The ${verb} command ${ending}: ${
          hide(all ?? "")
            .trim()
            .slice(-300) || "it printed nothing"
        }`
      : null;
    return { stdout, exitCode, failure };
  }
}
