import * as z from "zod";
import { type Adapter, jsonLines } from "./adapter.ts";

const result = z.object({
  type: z.literal("result"),
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().optional(),
  errors: z.array(z.string()).optional(),
  structured_output: z.unknown().optional(),
  total_cost_usd: z.number().min(0),
});

export const claude: Adapter = {
  keys: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],

  async prepare({ agent, schema, mayWrite, maySearch, usd }) {
    // The file tools need no leave inside the checkout, and naming them here would grant it everywhere.
    const needLeave = [...(mayWrite ? ["Bash"] : []), ...(maySearch ? ["WebSearch"] : [])];
    const tools = ["Read", "Grep", "Glob", ...(mayWrite ? ["Edit", "Write"] : []), ...needLeave];
    const args = [
      ...["-p", "--output-format", "json", "--json-schema", JSON.stringify(schema)],
      // The checkout is not trusted: its hooks, settings, CLAUDE.md and MCP servers stay off.
      ...["--restricted", "--safe-mode", "--strict-mcp-config", "--no-session-persistence"],
      ...["--tools", tools.join(","), "--permission-mode", mayWrite ? "acceptEdits" : "dontAsk"],
      ...(needLeave.length > 0 ? ["--allowedTools", needLeave.join(",")] : []),
      ...["--max-budget-usd", String(Number(usd.toPrecision(4)))],
      ...(agent.model ? ["--model", agent.model] : []),
    ];
    const env = {
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_TELEMETRY: "1",
      DISABLE_AUTOUPDATER: "1",
    };
    return { file: "claude", args, env };
  },

  async read(stdout) {
    const end = jsonLines(stdout)
      .map((line) => result.safeParse(line).data)
      .findLast(Boolean);
    if (!end) return { text: "", usd: null, error: { cause: "crashed", message: "It printed no result." } };
    const usd = end.total_cost_usd;
    if (end.subtype === "error_max_budget_usd")
      return { text: "", usd, error: { cause: "dollars", message: "" } };
    // `is_error` can come with the subtype `success`.
    if (end.is_error || end.subtype !== "success") {
      const message = end.result || end.errors?.join(" ") || end.subtype;
      return { text: "", usd, error: { cause: "crashed", message } };
    }
    // A model may write the answer as its last message instead. It is checked against the schema either way.
    const text = end.structured_output ? JSON.stringify(end.structured_output) : (end.result ?? "");
    return { text, usd, error: null };
  },
};
