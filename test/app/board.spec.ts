import { expect } from "vitest";
import { createProject } from "../../src/local/github/projects.ts";
import { test, until } from "../support/tenants.ts";

const isBoardCall = async (call) =>
  call.req.path === "/graphql" && /^\w+ \w*Board/.test((await call.req.json()).query);
const placed = ({ world }) =>
  world.projectItems
    .all()
    .filter(({ option }) => option)
    .map(({ issue }) => issue);

async function fileAndSettle(tenant, app) {
  const number = tenant.file();
  await until(() => tenant.status(number) === "plan-pending");
  await app.engine.queue.idle();
  await app.engine.boardQueue.idle();
  return number;
}

test("a board that hangs delays no command", async ({ github }) => {
  const { ours } = github;
  createProject(ours.world, "ours", "Lab");
  ours.config += "\nboard: { project: orgs/ours/projects/1 }";
  const app = await github.app();
  const stalled = ours.stall(isBoardCall);
  const number = ours.file();
  await stalled;
  ours.say(number, "approve");
  await until(() => ours.runs.length === 1);
  expect([placed(ours), app.engine.boardQueue.isIdle, github.logged]).toEqual([[], false, []]);
});

test("a person's board needs a personal token, which the log says once", async ({ github }) => {
  const { ours } = github;
  createProject(ours.world, "maintainer", "Mine");
  ours.config += "\nboard: { project: users/maintainer/projects/1 }";
  const without = await github.app();
  const numbers = [await fileAndSettle(ours, without), await fileAndSettle(ours, without)];
  expect(github.logged.map(({ msg }) => msg)).toEqual([expect.stringContaining("EPM_BOARD_TOKEN")]);
  await without.stop();
  await github.app({ boardToken: ours.world.tokens.maintainer });
  await until(() => placed(ours).length === 2);
  expect(placed(ours).sort()).toEqual(numbers);
});

test("an App without the permission is told which it lacks", async ({ github }) => {
  const { ours } = github;
  createProject(ours.world, "ours", "Lab");
  ours.world.appGrants.clear();
  ours.config += "\nboard: { project: orgs/ours/projects/1 }";
  await fileAndSettle(ours, await github.app());
  expect(github.logged).toMatchObject([
    { repository: "ours/experiments", msg: expect.stringContaining("organization's projects") },
  ]);
});

test("a missing column keeps no issue out of the others", async ({ github }) => {
  const { ours } = github;
  createProject(ours.world, "ours", "Lab");
  ours.config +=
    "\nboard: { project: orgs/ours/projects/1, columns: { plan-pending: Waiting, running: In Progress } }";
  const number = await fileAndSettle(ours, await github.app());
  expect([placed(ours), github.logged.map(({ msg }) => msg)]).toEqual([
    [],
    [expect.stringContaining('no column "Waiting"')],
  ]);
  ours.say(number, "approve");
  await until(() => placed(ours).length === 1);
});

test("the board leaves the second half of the hourly budget to the bot", async ({ github }) => {
  const { ours } = github;
  createProject(ours.world, "ours", "Lab");
  ours.config += "\nboard: { project: orgs/ours/projects/1 }";
  let calls = 0;
  ours.api.intercept = async (call, next) => {
    const isBoard = await isBoardCall(call);
    await next();
    if (!isBoard) return;
    calls++;
    const reply = await call.res.json();
    call.res = undefined;
    call.res = Response.json({ data: { ...reply.data, rateLimit: { limit: 5_000, remaining: 2_000 } } });
  };
  const app = await github.app();
  for (const _ of [1, 2, 3]) await fileAndSettle(ours, app);
  expect([placed(ours), calls]).toEqual([[], 2]);
});

test("an issue that is deleted before its move keeps no other off the board", async ({ github }) => {
  const { ours } = github;
  createProject(ours.world, "ours", "Lab");
  ours.config += "\nboard: { project: orgs/ours/projects/1 }";
  ours.api.intercept = async (call, next) => {
    if (!(await isBoardCall(call)) || !(await call.req.json()).query.includes("BoardItems")) return next();
    if ((await call.req.json()).variables.number !== 1) return next();
    const errors = [{ type: "NOT_FOUND", path: ["repository", "issue"], message: "Could not resolve." }];
    return call.json({ data: { rateLimit: null, repository: { issue: null } }, errors });
  };
  const app = await github.app();
  const [, second] = [await fileAndSettle(ours, app), await fileAndSettle(ours, app)];
  expect([placed(ours), github.logged]).toEqual([[second], []]);
});
