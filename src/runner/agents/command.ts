import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Adapter } from "./adapter.ts";

export const command: Adapter = {
  keys: [],

  async prepare({ agent, schema, scratch, usd }) {
    const env = {
      EPM_SCHEMA_FILE: join(scratch, "schema.json"),
      EPM_COST_FILE: join(scratch, "cost"),
      EPM_BUDGET_USD: String(usd),
    };
    await writeFile(env.EPM_SCHEMA_FILE, JSON.stringify(schema));
    return {
      file: "bash",
      args: ["--noprofile", "--norc", "-eo", "pipefail", "-c", agent.command ?? ""],
      env,
    };
  },

  async read(stdout, { scratch }) {
    const written = await readFile(join(scratch, "cost"), "utf8").catch(() => "");
    const usd = Number(written.trim());
    if (usd >= 0 && usd <= 100_000) return { text: stdout, usd, error: null };
    const message = "`$EPM_COST_FILE` must hold one number of dollars, such as `0.42`.";
    return { text: "", usd: null, error: { cause: "crashed", message } };
  },
};
