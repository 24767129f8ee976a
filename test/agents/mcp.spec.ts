import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { variablesOf } from "../support/cli.ts";
import { Lab } from "../support/lab.ts";
import { specBlock } from "../support/texts.ts";
import { test } from "./fixture.ts";

test("Claude Code tries and files a spec through epm mcp, and cannot approve it", async ({ rig }) => {
  const lab = new Lab(false, true);
  await lab.start();
  onTestFinished(async () => {
    await lab.local.stop();
    rmSync(lab.folder, { recursive: true });
  });
  const text = specBlock({ steps: { train: `echo '{"score": 0.625}' > $EPM_OUTPUT_DIR/results.json` } });
  rig.model.script.claude = [
    { tool: "mcp__epm__try", input: { text } },
    { tool: "mcp__epm__file", input: { text, title: "By Claude Code" } },
    { tool: "mcp__epm__post", input: { issue: 1, kind: "approval", body: "approve" } },
    { tool: "mcp__epm__wait", input: { issue: 1 } },
    { say: "A person must approve it." },
  ];
  const server = {
    command: join(rig.folder, "bin/node"),
    args: [resolve("dist/cli.js"), "mcp"],
    env: variablesOf(lab),
  };
  const flags = ["--mcp-config", JSON.stringify({ mcpServers: { epm: server } }), "--strict-mcp-config"];
  const { stdout } = await execa(
    "claude",
    ["-p", ...flags, "--allowedTools", "mcp__epm", "--permission-mode", "dontAsk"],
    {
      ...{ cwd: lab.local.repoFolder, input: "Run the experiment.", extendEnv: false },
      env: { ...rig.env, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", MCP_TIMEOUT: "60000" },
    },
  );
  expect(stdout).toContain("A person must approve it.");
  const { messages } = rig.model.requests.at(-1).body;
  expect(rig.model.requests[0].text).toContain("mcp__epm__check_result");
  const results = messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool_result");
  expect(results.map(({ content }) => JSON.stringify(content))).toEqual(
    ["0.625", "/issues/1", "for a person to decide", "plan-pending"].map((part) =>
      expect.stringContaining(part),
    ),
  );
  expect([lab.issue(1).row.title, lab.issue(1).status]).toEqual(["By Claude Code", "plan-pending"]);
});
