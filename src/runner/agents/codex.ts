import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import * as z from "zod";
import { type Adapter, type Call, type Environment, jsonLines } from "./adapter.ts";

/** Codex reports tokens and no dollars. These are an assumption, which an agent's `prices` replace. */
const ASSUMED_PRICES = { input: 5, cached_input: 0.5, output: 30 };
/** The models that report writes to the cache bill them at this multiple of `input`. */
const CACHE_WRITE = 1.25;

const tokens = z.number().min(0).default(0);
const event = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("item.completed"),
    item: z.object({ type: z.literal("agent_message"), text: z.string() }),
  }),
  z.object({
    type: z.literal("turn.completed"),
    usage: z.object({
      input_tokens: tokens,
      cached_input_tokens: tokens,
      cache_write_input_tokens: tokens,
      output_tokens: tokens,
    }),
  }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
]);

function settings({ env, maySearch }: Pick<Call, "env" | "maySearch">): string {
  const provider = {
    name: "OpenAI",
    base_url: env.OPENAI_BASE_URL || "https://api.openai.com/v1",
    env_key: env.CODEX_API_KEY || !env.OPENAI_API_KEY ? "CODEX_API_KEY" : "OPENAI_API_KEY",
    wire_api: "responses",
  };
  const off = ["plugins", "apps", "hooks", "shell_snapshot", "unbounded_connection_retries"];
  const values = {
    approval_policy: "never",
    web_search: maySearch ? "live" : "disabled",
    // The checkout is not trusted, so its AGENTS.md and skills are not made part of the prompt.
    project_doc_max_bytes: 0,
    "skills.include_instructions": false,
    "shell_environment_policy.exclude": codex.keys,
    "sandbox_workspace_write.exclude_slash_tmp": true,
    check_for_update_on_startup: false,
    "analytics.enabled": false,
    "feedback.enabled": false,
    ...Object.fromEntries(off.map((feature) => [`features.${feature}`, false])),
    model_provider: "epm",
    ...Object.fromEntries(
      Object.entries(provider).map(([key, value]) => [`model_providers.epm.${key}`, value]),
    ),
  };
  return Object.entries(values)
    .map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`)
    .join("");
}

export const codex: Adapter = {
  keys: ["CODEX_API_KEY", "OPENAI_API_KEY"],

  async prepare(call) {
    // A home of its own keeps the user's config out. `--ignore-user-config` would drop these settings too.
    const [home, temporary] = [join(call.scratch, "codex"), join(call.scratch, "tmp")];
    const schema = join(call.scratch, "schema.json");
    await Promise.all([mkdir(home), mkdir(temporary), writeFile(schema, JSON.stringify(call.schema))]);
    await writeFile(join(home, "config.toml"), settings(call));
    const args = [
      ...["exec", "--json", "--output-schema", schema, "--ephemeral", "--ignore-rules", "--strict-config"],
      ...["--sandbox", call.mayWrite ? "workspace-write" : "read-only"],
      ...(call.agent.model ? ["--model", call.agent.model] : []),
      "-",
    ];
    return { file: "codex", args, env: { CODEX_HOME: home, TMPDIR: temporary } };
  },

  async read(stdout, { agent }) {
    const events = jsonLines(stdout).flatMap((line) => event.safeParse(line).data ?? []);
    const usage = events.findLast((found) => found.type === "turn.completed")?.usage;
    if (!usage) {
      const failed = events.findLast((found) => found.type === "turn.failed");
      const message = failed?.error.message ?? "It did not finish its turn.";
      // With no item at all, no model has answered.
      const usd = stdout.includes('"type":"turn.started"') && (!failed || hasWorked(stdout)) ? null : 0;
      return { text: "", usd, error: { cause: "crashed", message } };
    }
    const prices = agent.prices ?? ASSUMED_PRICES;
    const cost =
      Math.max(0, usage.input_tokens - usage.cached_input_tokens) * prices.input +
      usage.cache_write_input_tokens * prices.input * (CACHE_WRITE - 1) +
      usage.cached_input_tokens * prices.cached_input +
      usage.output_tokens * prices.output;
    const text = events.findLast((found) => found.type === "item.completed")?.item.text ?? "";
    return { text, usd: cost / 1e6, error: null };
  },
};

function hasWorked(stdout: string): boolean {
  const item = z.object({ item: z.object({ type: z.string().refine((type) => type !== "error") }) });
  return jsonLines(stdout).some((line) => item.safeParse(line).success);
}

/** Without its sandbox Codex can run no command, and would judge code that it could not open. */
export async function ensureSandbox(
  program: string,
  folder: string,
  env: Environment,
  isThrowaway: boolean,
): Promise<void> {
  const [home, temporary] = [join(folder, "codex"), join(folder, "tmp")];
  for (const path of [home, temporary]) await mkdir(path, { recursive: true });
  await writeFile(join(home, "config.toml"), settings({ env, maySearch: false }));
  const options = {
    cwd: temporary,
    env: { ...env, CODEX_HOME: home, TMPDIR: temporary },
    extendEnv: false,
    reject: false,
    timeout: 60_000,
  } as const;
  const probe = () => execa(program, ["sandbox", "--", "true"], options);
  let result = await probe();
  if (result.failed && isThrowaway) {
    // Ubuntu restricts the namespaces that the sandbox is made of. This machine is destroyed after the job.
    await execa("sudo", ["-n", "sysctl", "-w", "kernel.apparmor_restrict_unprivileged_userns=0"], options);
    result = await probe();
  }
  if (!result.failed) return;
  throw new Error(
    "Codex's sandbox does not start on this runner. On Linux it needs unprivileged user namespaces: allow them, or give the agent other `labels`.",
    { cause: result.stderr },
  );
}
