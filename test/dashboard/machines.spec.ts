import { expect } from "vitest";
import { test } from "../support/lab.ts";
import { rentPool } from "../support/renting.ts";
import { Visitor } from "./visitor.ts";

async function provision(issue) {
  const run = issue.runs.findLast(({ workflow }) => workflow === "epm-pod.yml");
  const name = `epm-0123456789-${issue.number}-${run.id}`;
  await issue.jobSays("pod-requested", `machine=${name}`, run);
  await issue.jobSays("pod-provisioned", "usd_per_hour=3 hardware=1_x_*H100*", run);
  return { run, name };
}

test("a machine is followed from its start to its bill, though no record says so", async ({ parked }) => {
  rentPool(parked);
  const issue = await parked.approve();
  const { run, name } = await provision(issue);
  const visitor = Visitor.at(parked);

  parked.pass(20);
  const starting = await visitor.open("/compute");
  expect(starting.rows("#jobs tbody")[0].slice(1, 3)).toEqual([
    "cloud",
    "its machine is starting up, and bills",
  ]);
  expect(starting.rows("#machines tbody")[0].slice(1)).toEqual([
    `${name} lora-7b`,
    "running",
    expect.stringMatching(/^1 x \*H100\*, \$3\.00 an hour since .*; about \$1\.0\d so far$/),
  ]);
  expect(starting.texts(".totals dd").slice(4)).toEqual([
    expect.stringMatching(/^about \$1\.0\d .* an estimate/),
    expect.stringMatching(/^about \$1\.0\d \$0\.00 billed; \$7\.88 is set aside$/),
    "1 $3.00 an hour",
    "0 $0.00 a month",
  ]);

  for (const table of ["#experiments", "#pools", "#weeks"])
    expect(starting.rows(`${table} tbody`)[0].at(-1)).toMatch(/^about \$1\.0\d$/);
  expect((await visitor.open("/tasks/1")).text("#facts")).toMatch(/about \$1\.0\d so far/);

  await issue.finishJob();
  await issue.jobSays("pod-terminated", "hours=0.75 usd=2.25", run);
  const ended = await visitor.open("/compute");
  expect(ended.texts(".totals dd").slice(4, 7)).toEqual(["$2.25 for 1 machine", "$2.25", "0 $0.00 an hour"]);
  for (const table of ["#experiments", "#pools", "#weeks"])
    expect(ended.rows(`${table} tbody`).map((row) => row.at(-1))).toEqual(["$2.25"]);
  const task = await visitor.open("/tasks/1");
  expect(task.rows("#machines tbody")[0].slice(1)).toEqual(["deleted", "deleted after 0.75 hours and $2.25"]);
  expect(task.rows("#facts")).toContainEqual(["Rent", expect.stringContaining("$2.25 spent")]);
  expect(task.text("#facts")).not.toContain(name);
  expect(task.texts(".timeline .kind").filter((kind) => kind.startsWith("pod-"))).toEqual([
    "pod-requested v1",
    "pod-provisioned v1",
    "pod-terminated v1",
  ]);

  parked.pass(32 * 24 * 60);
  expect((await visitor.open("/compute")).texts(".totals dd").slice(4, 6)).toEqual([
    "$2.25 for 1 machine",
    "$0.00",
  ]);
});

test("a kept volume waits on a person, even once archived, and is discarded by name", async ({ parked }) => {
  rentPool(parked);
  const issue = await parked.approve();
  const { run, name } = await provision(issue);
  await issue.jobSays("launch", "", run);
  await issue.comment("archive");
  await parked.sweep();
  await issue.jobSays("pod-stopped", "hours=1 usd=3", run);
  const visitor = Visitor.at(parked);

  expect((await visitor.open("/")).text("#w1")).toMatch(
    new RegExp(`your turn.*/discard ${name}\\. .*\\$40\\.00 a month`),
  );
  expect((await visitor.open("/compute")).texts(".totals dd").at(-1)).toBe("1 $40.00 a month");
  const page = await visitor.open("/tasks/1");
  // It asks first, and is not the button that the page urges.
  expect(page.texts("#buttons [data-confirm]:not(.first)")).toEqual([`/discard ${name}`]);

  const after = await page.send({ say: `/discard ${name}`, text: "Copied." });
  expect(issue.reply).toContain("will be deleted");
  expect([after.text("#machines"), after.buttons()]).toEqual([
    expect.stringContaining("is being deleted"),
    ["/status", "/help"],
  ]);
  expect((await visitor.open("/")).texts("#waiting li")).toEqual([]);
});

test("a job that the month's budget holds back waits on a person, as its card says", async ({ parked }) => {
  rentPool(parked, {}, { budget: { month_usd: 10 } });
  await provision(await parked.approve());
  expect((await parked.approve()).card).toContain("this month has \\$2.13 left");
  const visitor = Visitor.at(parked);

  expect((await visitor.open("/")).texts("#waiting li")).toEqual([
    expect.stringMatching(/^#2.*raises budget\.month_usd.*this month has \$2\.13 left/),
  ]);
  const compute = await visitor.open("/compute");
  expect(compute.rows("#jobs tbody")[1][2]).toBe(
    "waits for the month's budget: it may cost $7.88, and $2.13 is left",
  );
  expect(compute.texts(".totals dd")[5]).toContain("$0.00 billed; $7.88 is set aside; cap $10.00");
});

test("results that the bot has yet to answer move nothing", async ({ parked }) => {
  const issue = await parked.approve();
  await issue.jobSays("launch");
  const { id, inputs } = issue.runs[0];
  await parked.withoutWebhooks(() =>
    parked.world.addComment(
      "github-actions[bot]",
      1,
      `<!-- epm:results v1 job=${inputs.job} run=${id} -->\nDone.`,
    ),
  );
  const page = await Visitor.at(parked).open("/tasks/1");
  expect([page.texts(".timeline .kind").at(-1), page.text("#title .status")]).toEqual([
    "results v1",
    "running",
  ]);
});
