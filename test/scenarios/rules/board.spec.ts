import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { createProject } from "../../../src/local/github/projects.ts";
import { epm } from "../../support/cli.ts";
import { test } from "../../support/lab.ts";

const PROJECT = "https://github.com/orgs/local/projects/1/views/1";

function columnOf({ world }, { number }) {
  const item = world.projectItems.all().find(({ issue }) => issue === number);
  return item && world.projects.get(item.project).options.find(({ id }) => id === item.option)?.name;
}

/** The names of the board's queries and mutations from now on, until a restart. */
function watch(lab, answer = (_, next) => next()) {
  const seen = [];
  lab.local.api.intercept = async (call, next) => {
    const name =
      call.req.path === "/graphql" && /^\w+ (\w*Board\w*)/.exec((await call.req.json()).query)?.[1];
    if (!name) return next();
    seen.push(name);
    return answer(call, next);
  };
  return seen;
}

async function flushBoard(lab) {
  await lab.local.idle();
  await lab.local.app.engine.boardQueue.idle();
}

const mutations = (seen) => seen.filter((name) => !name.startsWith("Board"));

test("an issue follows its status across the board, which is written only when its column changes", async ({
  parked,
}) => {
  const columns = { "plan-pending": "needs me", running: "On a GPU", default: "Elsewhere" };
  const project = createProject(parked.world, "local", "Lab", ["Needs me", "On a GPU", "Elsewhere"]);
  parked.configure({ board: { project: PROJECT, columns } });
  const seen = watch(parked);
  const issue = await parked.file();
  await issue.until(() => columnOf(parked, issue) === "Needs me");
  await issue.comment("approve");
  await issue.until(() => columnOf(parked, issue) === "On a GPU");
  await issue.comment("/status");
  await parked.sweep();
  await flushBoard(parked);
  expect(mutations(seen)).toEqual(["AddToBoard", "MoveOnBoard", "MoveOnBoard"]);

  await parked.restart();
  await flushBoard(parked);
  // Opening the data folder leaves one line for each row, and each write since has added another.
  const journal = readFileSync(join(parked.local.dataFolder, "github.jsonl"), "utf8");
  expect(journal.match(/^\["project-items"/gm)).toHaveLength(1);
  await issue.comment("archive");
  await issue.until(() => columnOf(parked, issue) === "Elsewhere");
  expect(parked.world.projects.get(project.id)).toEqual(project);
});

test("a throttled board holds nothing up, and catches up later", async ({ parked }) => {
  createProject(parked.world, "local", "Lab");
  parked.configure({ board: { project: PROJECT } });
  const seen = watch(parked, (call) => call.json({ message: "Injected" }, 403, { "retry-after": "3600" }));
  const startedAt = parked.world.now();
  const issue = await parked.approve();
  expect([issue.status, issue.runs.length, columnOf(parked, issue)]).toEqual(["running", 1, undefined]);
  expect(parked.world.now() - startedAt).toBeLessThan(600_000);
  expect(seen.length).toBeLessThanOrEqual(3);
  watch(parked);
  await parked.sweep(2);
  await vi.waitUntil(() => columnOf(parked, issue) === "In Progress", 30_000);
});

test("the doctor names a missing column, field or board", async ({ onDisk }) => {
  createProject(onDisk.world, "local", "Lab");
  const diagnose = async (board) => {
    onDisk.configure({ board: { project: PROJECT, ...board } });
    const { checks } = (await epm(onDisk, ["doctor", "--json"])).json;
    return checks
      .filter(({ check }) => check === "board")
      .map(({ result, message, fix }) => `${result}: ${message} ${fix}`)
      .join();
  };
  expect(await diagnose({ columns: { running: "Busy", blocked: "Todo" } })).toMatch(
    /^problem: The board has no column "Busy".*"Todo", "In Progress", "Done"\.$/,
  );
  expect(await diagnose({ field: "Title" })).toMatch(/^problem: .* no single-select field "Title".*"Status"/);
  expect(await diagnose({ project: "orgs/local/projects/9" })).toMatch(
    /^problem: .*projects\/9 does not exist.*read:project/,
  );
  expect(await diagnose({})).toMatch(/^ok: /);
});
