import { writeFileSync } from "node:fs";
import { expect } from "vitest";
import { apiUrlOf, issueIn, placeOf } from "../../src/cli/remote.ts";
import { epm } from "../support/cli.ts";
import { test } from "../support/lab.ts";
import { specBlock } from "../support/texts.ts";

test("status says what waits on whom", async ({ onDisk }) => {
  onDisk.configure({ approvals: { allow_self_approval: false } });
  await onDisk.file();
  await (await onDisk.file()).comment("approve", { by: "maintainer" });
  await onDisk.file(specBlock({ gpu_hours: "many" }), { by: "stranger" });
  const turns = async (as) =>
    (await epm(onDisk, ["status", "--json"], { as })).json.issues.map(({ waitsOn }) => waitsOn);
  expect(await turns("maintainer")).toEqual(["you", "machine", "others"]);
  expect(await turns("writer")).toEqual(["others", "machine", "others"]);
  expect(await turns("stranger")).toEqual(["others", "machine", "you"]);
  const { text } = await epm(onDisk, ["status"], {
    as: "maintainer",
    env: { FORCE_COLOR: "1", NO_COLOR: "1" },
  });
  expect(text).toMatch(/^Waiting on you\n {2}#1 An experiment \[plan-pending\]\n.*`approve`/m);
});

test("post gives a marker its version, verdict and parts, and the bot counts it", async ({ onDisk }) => {
  const issue = await onDisk.issueAt("code-reviewing");
  const input = "A finding that takes many words.\r\n".repeat(3_000);
  const first = await epm(
    onDisk,
    ["post", "1", "code-review", "--verdict", "fail", "--file", "-", "--json"],
    { input },
  );
  expect([first.json.version, first.json.comments.length, issue.status]).toEqual(["1", 2, "implementing"]);
  await issue.submit();
  const refusals = [
    [],
    ["--verdict", "maybe"],
    ["--verdict", "pass", "--body", "Verdict: FAIL"],
    ["--verdict", "pass", "--body", "<!-- epm:approval -->"],
  ];
  for (const flags of refusals)
    expect((await epm(onDisk, ["post", "1", "code-review", ...flags])).exitCode).toBe(2);
  const second = await epm(onDisk, [
    "post",
    `${onDisk.world.fullName}#1`,
    "code-review",
    "--body",
    "<!-- epm:code-review v9 -->\nVerdict: PASS\n<!-- /epm:code-review -->\nOne more thing.",
  ]);
  expect(issue.markers("code-review").at(-1).body).toContain("One more thing.");
  expect([second.text, issue.status]).toEqual([expect.stringContaining("code-review v2, PASS"), "running"]);
});

test("a dry run says what the bot then does, and writes nothing", async ({ onDisk }) => {
  const issue = await onDisk.file();
  expect((await epm(onDisk, ["reconcile", "1", "--dry-run", "--json"])).json.actions).toEqual([]);
  await onDisk.withoutWebhooks(() => issue.comment("approve"));
  const before = issue.comments.length;
  const { json } = await epm(onDisk, ["reconcile", "1", "--dry-run", "--json"]);
  expect([issue.comments.length, issue.runs]).toEqual([before, []]);
  expect(json.actions[0].why).toContain("Accepted `approve` from writer");
  await onDisk.sweep();
  expect(json.actions.slice(1).map((action) => `${action.do} ${action.what}`)).toEqual([
    `add-label status:${issue.status}`,
    "remove-label status:plan-pending",
    `dispatch job ${issue.runs[0].inputs.job}`,
    "card edit",
  ]);
});

test("replay reads an issue itself, also through an Enterprise Server's URLs", async ({ onDisk }) => {
  const issue = await onDisk.issueAt("code-reviewing");
  await issue.comment("/review fail no");
  const { origin, fullName, tokens } = onDisk.world;
  const env = {
    GITHUB_API_URL: "",
    GH_REPO: "",
    GH_TOKEN: "for github.com only",
    GH_ENTERPRISE_TOKEN: tokens.writer,
  };
  const { json } = await epm(onDisk, ["replay", `${origin}/${fullName}/issues/1`, "--json"], { env });
  expect([json.status, json.rounds.at(-1)]).toEqual([
    "implementing",
    { loop: "code-review", round: 1, outcome: "fail" },
  ]);
  const refused = await epm(onDisk, ["status", `${origin}/${fullName}#1`], {
    env: { ...env, GH_ENTERPRISE_TOKEN: "" },
  });
  expect([refused.exitCode, refused.text]).toEqual([1, expect.stringContaining("Set GH_ENTERPRISE_TOKEN")]);
});

test("mistakes name their fix, with the exit code that fits", async ({ onDisk }) => {
  for (const [args, env, code, words] of [
    [["status", "7"], {}, 1, "no issue local/example#7"],
    [["status", "seven"], {}, 2, "Give its number"],
    [["status"], { GH_TOKEN: "wrong" }, 1, "refused the token"],
    [["status"], { GH_REPO: "" }, 2, "Give --repo"],
    [["status", "--repo", "local/other"], {}, 1, "no repository local/other"],
    [["status", "--verbose"], {}, 2, "unknown option"],
  ])
    expect(await epm(onDisk, args, { env })).toMatchObject({
      exitCode: code,
      text: expect.stringContaining(words),
    });
});

test("validate takes files as people save them, or names the cause", async ({ onDisk }) => {
  const cases = {
    "windows.yml": ['\uFEFFcaps:\r\n  plan: "4"\r\n', "config", null],
    "case.yml": ["Host: actions\n", "config", "Did you mean `host`?"],
    "wide.yml": [Buffer.from("\uFEFFhost: actions\n", "utf16le"), "config", "Save it as UTF-8"],
    "spec.yaml": ['\uFEFF---\r\ngpu_hours: "2"\r\nsteps: { a: b }\r\n', "spec", null],
    "loud.yaml": ["GPU_Hours: 2\nsteps: { a: b }\n", "spec", "Did you mean `gpu_hours`?"],
    "pool.md": [specBlock({ runner: "a100" }), "spec", "Use `h100`"],
    "prose.md": ["Only words.", "spec", "front matter"],
  };
  for (const [name, [content]] of Object.entries(cases)) writeFileSync(onDisk.path(name), content);
  const { exitCode, text } = await epm(onDisk, [
    "validate",
    "--json",
    "--config",
    onDisk.configFile,
    ...Object.keys(cases).map((name) => onDisk.path(name)),
  ]);
  const lines = text.split("\n").map((line) => JSON.parse(line));
  expect([exitCode, lines.map(({ kind, valid }) => [kind, valid])]).toEqual([
    1,
    Object.values(cases).map(([, kind, fix]) => [kind, !fix]),
  ]);
  for (const [index, [, , fix]] of Object.values(cases).entries())
    if (fix) expect(lines[index].problems.map((found) => found.fix).join()).toContain(fix);
});

test.for([
  ["git@github.com:lab/work.git", "https://api.github.com"],
  ["https://me@github.com/lab/work/", "https://api.github.com"],
  ["ssh://git@ssh.github.com:443/lab/work.git", "https://api.github.com"],
  ["git.example.org/lab/work", "https://git.example.org/api/v3"],
  ["https://lab.ghe.com/lab/work.git", "https://api.lab.ghe.com"],
])("the remote %s has the API %s", ([remote, api]) => {
  const { host, fullName } = placeOf(remote);
  expect([apiUrlOf(host), fullName, issueIn(`${remote}#3`).number]).toEqual([api, "lab/work", 3]);
});
