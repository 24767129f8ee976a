import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import type { Rent } from "../../config/rentals.ts";
import { runToExit } from "../run-to-exit.ts";
import type { Machine, Order, Provider, ProviderClient, Refused, Shell } from "./provider.ts";

type Commands = NonNullable<Rent["commands"]>;

/** From sysexits.h. Any other failure of `create` or `start` may have left a machine running. */
const REFUSALS: Readonly<Record<number, Refused["refused"]>> = {
  75: "capacity",
  69: "type",
  77: "balance",
  78: "order",
};
const BOOT_TIMEOUT = 30 * 60_000;
const TIMEOUT = 10 * 60_000;
const LOGGED = 10_000;
/** A command that echoes the boot file, as it is or encoded again, would show the runner's credential. */
const ENCODED = /[A-Za-z0-9+/=]{60,}/g;

const time = z.iso.datetime({ offset: true }).transform(Date.parse).nullish();
const entry = z.object({
  name: z.string(),
  id: z.union([z.string(), z.number().transform(String)]).nullish(),
  state: z.enum(["running", "stopped"]),
  usd_per_hour: z.number().nonnegative().nullish(),
  created_at: time,
  started_at: time,
});
/** Somebody else's machine in an odd state must not keep ours from being released. */
const listing = z.array(z.preprocess((one) => (isOthers(one) ? undefined : one), entry.optional()));

export const commandClient: ProviderClient = {
  open({ commands }, { shell }) {
    if (!commands || !shell)
      throw new Error("The `command` provider runs only in a workflow, with a pool's commands.");
    return new CommandProvider(commands, shell);
  },
  isFake: () => false,
};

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
        `The list command's output is not valid${place ? ` at ${place}` : ""}. Print a JSON list like [{"name": "…", "state": "running"}], or [] for none. A state is "running" or "stopped".`,
      );
    }
    const machines = data.filter((one) => one !== undefined);
    return machines.map(({ name, id, state, usd_per_hour, created_at, started_at }) => ({
      id: id ?? name,
      name,
      state,
      usdPerHour: usd_per_hour || null,
      createdAt: created_at ?? null,
      startedAt: started_at ?? null,
    }));
  }

  create(order: Order): Promise<Refused | null> {
    return this.boot("create", order);
  }

  async start({ id }: Machine, order: Order): Promise<Refused | null> {
    if (!this.commands.start) return { refused: "order", detail: "The pool has no `start` command." };
    return this.boot("start", order, { EPM_POD_ID: id });
  }

  private async boot(
    verb: "create" | "start",
    { name, gpu, shape, bootScript }: Order,
    variables: Record<string, string> = {},
  ): Promise<Refused | null> {
    const folder = await mkdtemp(join(tmpdir(), "epm-boot-"));
    try {
      await writeFile(join(folder, "boot.py"), bootScript, { mode: 0o600 });
      const { exitCode, failure } = await this.run(verb, {
        ...variables,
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
    verb: Exclude<keyof Commands, "stop_self">,
    variables: Record<string, string>,
  ): Promise<{ stdout: string; exitCode: number | null; failure: string | null }> {
    const { folder, env, hide, say } = this.shell;
    const { stdout, stderr, exitCode, timedOut } = await runToExit(this.commands[verb] ?? "", {
      cwd: await folder(),
      env: { ...env, ...variables },
      timeout: verb === "create" || verb === "start" ? BOOT_TIMEOUT : TIMEOUT,
    });
    if (exitCode === 0) return { stdout, exitCode, failure: null };
    const printed = hide(`${stdout}\n${stderr}`).replace(ENCODED, "***").trim();
    const ending = `The ${verb} command ${timedOut ? "timed out" : `exited with ${exitCode ?? "a signal"}`}`;
    say(`${ending}.\n${printed.slice(-LOGGED)}`);
    return { stdout, exitCode, failure: `${ending}: ${printed.slice(-300) || "it printed nothing"}` };
  }
}

function isOthers(entry: unknown): boolean {
  const { name } = (entry ?? {}) as { name?: unknown };
  return typeof name === "string" && !name.startsWith("epm-");
}
