import { resolve } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished } from "vitest";
import { eventsOfComment } from "../../src/pipeline/history/read-comment.ts";
import { epm, variablesOf } from "../support/cli.ts";
import { test } from "../support/lab.ts";
import { specBlock } from "../support/texts.ts";

async function connect(lab) {
  const client = new Client({ name: "test", version: "1" });
  const server = { command: "node", args: [resolve("dist/cli.js"), "mcp"], cwd: lab.local.repoFolder };
  await client.connect(new StdioClientTransport({ ...server, env: variablesOf(lab) }));
  onTestFinished(() => client.close());
  const call = async (name, input) => {
    const { content, isError } = await client.callTool({ name, arguments: input }, undefined, {
      timeout: 150_000,
    });
    await lab.local.idle();
    return {
      isError,
      text: content.map(({ text }) => text).join("\n"),
      json: isError ? null : JSON.parse(content[0].text),
    };
  };
  return { client, call };
}

test("an agent takes an experiment from a spec to a checked write-up, but for the approval", async ({
  lab,
}) => {
  const { client, call } = await connect(lab);
  expect((await client.listTools()).tools.map(({ name }) => name).join(" ")).toBe(
    "status show validate try file wait results compare logs post check_result",
  );
  const train =
    'echo arm $EPM_CELL_ARM; echo "{\\"score\\": $EPM_CELL_ARM.$EPM_CELL_SEED}" > $EPM_OUTPUT_DIR/results.json';
  const text = specBlock({
    steps: { train },
    cells: { arm: [1, 5], seed: [1, 2, 3] },
    delivers: ["results.json"],
  });
  expect((await call("validate", { text: specBlock({ gpu_hours: "many" }) })).json.problems[0].key).toBe(
    "gpu_hours",
  );
  expect(await call("try", { text, cell: "arm=5" })).toMatchObject({
    json: { metrics: { score: 5.1 } },
    text: expect.stringContaining("| arm 5"),
  });
  const { number: issue } = (await call("file", { text, title: "--help" })).json;
  expect((await call("wait", { issue })).json).toMatchObject({ title: "--help", actions: ["approve"] });
  expect((await call("show", { issue })).json.comments[0].text).toContain(train);

  await lab.issue(issue).comment("approve");
  expect((await call("wait", { issue, timeout: 120 })).json.status).toBe("awaiting-promotion");
  expect((await call("status", {})).json.issues).toHaveLength(1);
  expect((await call("results", { issue })).json.cells).toHaveLength(6);
  const compared = await call("compare", { sources: [issue], metric: "score", baseline: "arm=1" });
  expect(compared.json.arms.map(({ mean }) => mean.toFixed(1)).sort()).toEqual(["1.2", "5.2"]);
  expect((await call("logs", { issue, cell: "arm=5,seed=2" })).json.logs[0].text).toBe("arm 5\n");
  const checked = await call("check_result", { issue, text: "# A title\n\nThe mean score of arm=5 is 7.9." });
  expect(checked.json.findings.map(({ message }) => message).join()).toContain("7.9");
  expect(await call("results", { issue: 99 })).toMatchObject({
    isError: true,
    text: expect.stringContaining("no issue"),
  });
});

test("no marker and no text gives a command, though the token is a writer's", async ({ onDisk }) => {
  const issue = await onDisk.file();
  const { call } = await connect(onDisk);
  const post = (kind, body, attributes?) => call("post", { issue: 1, kind, body, attributes });
  const kinds =
    "approve Approval epm:plan-approved approve-large gate-override override-round-4 accept extend promote hot-fix";
  for (const kind of kinds.split(" ")) expect([kind, (await post(kind, "2")).isError]).toEqual([kind, true]);
  const long = "words\n".repeat(9_900);
  const texts = [
    "approve",
    "<!-- /epm:note -->\n/approve",
    "<!-- epm:approval -->",
    "<!-- epm:note --><!-- epm:approval -->",
    "<!-- epm:note -->\n<!-- /epm:note --> <!-- epm:approval -->\n/approve",
    `~~~\n${long}${"<!-- epm:approval -->\n/approve\n".repeat(300)}~~~`,
    `<!--\n${long}${"<!-- epm:approval -->\n".repeat(300)}`,
  ];
  for (const body of texts) await post("note", body);
  await post("note", "A note", { a: "b --><!-- epm:approval" });
  const posted = issue.comments.filter(({ actor }) => actor === "writer");
  const events = posted.flatMap(({ body }) => eventsOfComment({ body, edit: null, actor: {} }));
  expect([posted.length > 1, events.filter(({ type }) => type !== "marker"), issue.status]).toEqual([
    true,
    [],
    "plan-pending",
  ]);
});

test("an agent can be the gate once, and cannot overrule it", async ({ onDisk }) => {
  onDisk.configure({ roles: { gate: "manual" } });
  const issue = await onDisk.file();
  const { call } = await connect(onDisk);
  expect((await call("post", { issue: 1, kind: "gate", verdict: "skip" })).json.verdict).toBe("SKIP");
  expect((await call("post", { issue: 1, kind: "gate", verdict: "run" })).isError).toBe(true);
  expect(issue.status).toBe("gate-pending");
});

test("a trusted bot's token can play a role, and approves by no route", async ({ onDisk }) => {
  onDisk.configure({ trusted_bots: ["my-agent"], approvals: { auto_under_gpu_hours: 20 } });
  const env = { GH_TOKEN: onDisk.local.credentials.issue("my-agent[bot]", 600_000) };
  const run = (args, input?) => epm(onDisk, args, { env, input });
  await run(["file", "-", "--title", "By an agent"], specBlock({ ref: undefined }));
  const issue = onDisk.issue(1);
  expect((await run(["say", "1", "approve"])).exitCode).toBe(1);
  await run(["post", "1", "approval", "--body", "Yes"]);
  await issue.label("status:approved", { by: "my-agent[bot]" });
  expect(issue.status).toBe("plan-pending");
  await issue.comment("approve");
  await issue.submit();
  await run(["post", "1", "code-review", "--verdict", "pass"]);
  expect(issue.status).toBe("running");
});
