import { expect, vi } from "vitest";
import { git } from "../../src/local/git-folder.ts";
import { rentPool, statuses } from "../support/renting.ts";
import { specBlock, WRITE_RESULT } from "../support/texts.ts";
import { test } from "./actions.ts";

/** Prints the names of GitHub's variables in this process and in epm's above it. */
const TOKENS_IN_REACH = `for pid in $$ $PPID $(cut -d' ' -f4 /proc/$PPID/stat); do tr '\\0' '\\n' < /proc/$pid/environ; done | grep -e ^ACTIONS_ -e ghs_ | cut -d= -f1`;

test("with no App, the engine plans, a run is verified, and no step can reach a token", async ({
  actions,
  onDisk,
}) => {
  onDisk.configure({ host: "actions", roles: { interpretation: "builtin" } });
  const wakes = [];
  onDisk.world.on("wake", (inputs) => wakes.push(inputs));
  const look = `(${TOKENS_IN_REACH} || true; echo looked) > ${onDisk.path("tokens")}`;
  const issue = await onDisk.file(specBlock({ steps: { look, write: WRITE_RESULT } }));
  await actions.playWorkflow("epm-engine.yml", "issues", { action: "opened", issue: { number: 1 } });
  await issue.comment("approve");
  await actions.playWorkflow("epm-schedule.yml", "schedule", {});
  await actions.playWorkflow("epm-engine.yml", "workflow_dispatch", { inputs: wakes.pop() });
  await actions.play(issue.runs[0]);
  await actions.playWorkflow("epm-engine.yml", "workflow_dispatch", { inputs: wakes.pop() });
  expect([issue.status, onDisk.lines("tokens")]).toEqual(["awaiting-promotion", ["looked"]]);
  expect(issue.markers("results")[0].body).toContain("results.json?raw=true");
  expect(new Set(actions.ended.map(({ conclusion }) => conclusion))).toEqual(new Set(["succeeded"]));
});

test("a failure reaches the issue with its traceback, and an agent commits a fix", async ({
  actions,
  onDisk,
}) => {
  const agents = { builder: { command: `(${TOKENS_IN_REACH} || true; echo looked) > fix.txt; echo Done.` } };
  onDisk.configure({ agents, roles: { "experiment-implementation": "builder" } });
  const issue = await onDisk.approve({ steps: { train: "python3 -c '1 / 0'" } });
  await actions.play(issue.runs[0]);
  expect([issue.status, issue.markers("failure")[0].body]).toEqual([
    "implementing",
    expect.stringContaining("ZeroDivisionError"),
  ]);
  await actions.play(issue.runs[1]);
  expect(issue.status).toBe("code-reviewing");
  expect(await git(onDisk.local.repoFolder, "show", "issue-1:fix.txt")).toBe("looked");
});

test("a rented machine boots the runner, takes its job and is deleted", async ({ actions, onDisk }) => {
  rentPool(onDisk);
  vi.stubEnv("EPM_PRETEND_GPU", "1");
  await actions.serveMachines();
  const issue = await onDisk.approve();
  await actions.play(issue.runs[0]);
  expect([issue.status, statuses(onDisk)]).toEqual(["awaiting-promotion", ["TERMINATED"]]);
  expect(actions.ended.map(({ name, conclusion }) => `${name} ${conclusion}`)).toEqual(
    ["rent", "run", "report", "release"].map((name) => `${name} succeeded`),
  );
});
