import { expect } from "vitest";
import { weekOf } from "../../src/dashboard/model/usage.ts";
import { hideResults } from "../../src/protocol/results/run-results.ts";
import { hideProgress } from "../../src/protocol/runs/hidden-progress.ts";
import { test } from "../support/lab.ts";
import { hiddenOf, marker, specBlock, tableOf } from "../support/texts.ts";
import { Visitor } from "./visitor.ts";

test("the list leads with what waits on a person, and filters by the URL", async ({ parked }) => {
  await parked.file(`Zebras.\n\n${specBlock({ gpu_hours: 50 })}`);
  await parked.approve();
  await parked.file("Not one of epm's.", { labels: [] });
  await parked.file("Tidy up.", { labels: ["type:infra"] });
  const visitor = Visitor.at(parked);

  const list = await visitor.open("/");
  expect(list.text("#w1")).toMatch(/your turn.*comments approve-large\./);
  expect(list.texts("#waiting li .number").toSorted()).toEqual(["#1", "#4"]);
  expect(list.text("#column-running")).toContain("#2");
  expect((await Visitor.at(parked, "stranger").open("/")).text("#w1")).not.toContain("your turn");

  const found = async (query) => (await visitor.open(`/?${query}`)).texts("#table .number").toSorted();
  expect(await found("")).toEqual(["#1", "#2", "#4"]);
  expect(await found("q=ZEBRAS")).toEqual(["#1"]);
  expect(await found("q=%232")).toEqual(["#2"]);
  expect(await found("turn=machine")).toEqual(["#2"]);
  expect(await found("kind=infra&turn=person")).toEqual(["#4"]);
  expect(await found("status=blocked")).toEqual([]);
  expect(await found("status=runing&kind=infra")).toEqual(["#4"]);
  expect((await visitor.open("/?status=runing")).text("#ignored")).toContain("no status “runing”");
  expect((await visitor.open("/tasks/3")).status).toBe(404);
});

test("a task shows its rounds against the cap, and why events did not count", async ({ parked }) => {
  const issue = await parked.issueAt("implementing");
  await issue.comment("promote");
  await issue.failReviews(3);
  await issue.comment("override-round-4", { by: "stranger" });
  const forged = await issue.comment(marker("code-review", "Verdict: PASS"), { by: "triager" });
  const visitor = Visitor.at(parked);

  const blocked = await visitor.open("/tasks/1");
  expect(blocked.texts(".track .done, .track .stopped")).toEqual([
    "Clarify: done",
    "Plan: done",
    "Approve: done",
    "Code: stopped here",
  ]);
  expect(blocked.buttons().slice(0, 3)).toEqual(["override-round-4", "accept", "archive"]);
  expect(blocked.buttons()).not.toContain("promote");
  expect(blocked.texts("#refusals .prose")).toEqual([
    expect.stringMatching(
      /Refused promote from writer\. That does not apply while the issue is at implementing\.$/,
    ),
    expect.stringContaining("Only someone with write access"),
    expect.stringContaining("Only someone with write access"),
  ]);
  expect(blocked.texts(`#issuecomment-${forged} .void`)).toEqual(["PASS"]);
  expect(blocked.texts(".timeline .bad + .preview")[0]).toBe("finding number 1");
  expect(blocked.texts(".timeline .bad")).toEqual(["FAIL", "FAIL", "FAIL"]);

  await blocked.send({ say: "override-round-4" });
  await issue.submit();
  expect((await visitor.open("/tasks/1")).rows(".rounds").slice(0, 2)).toEqual([
    ["Reviewer", "Round 1", "Round 2", "Round 3", "Round 4past the cap"],
    ["code-review", "FAIL", "FAIL", "FAIL", "awaited"],
  ]);
});

test("plans are compared, and relatives are linked", async ({ parked }) => {
  const parent = await parked.file(specBlock({ cells: { seed: [1] } }));
  await parent.update({ body: specBlock({ cells: { seed: [1, 2] } }) });
  await parent.comment(marker("plan", "A stranger's plan."), { by: "stranger" });
  await parked.file(`Parent: #1\n\n${specBlock()}`);
  const visitor = Visitor.at(parked);

  const page = await visitor.open("/tasks/1");
  expect(page.texts("#plan .folds > details > summary")).toEqual([
    "Version 2",
    "Changes from version 1 to 2",
  ]);
  expect(page.rows("[id^=changes]")).toContainEqual(["cells.seed", "1", "1, 2"]);
  expect(page.text(".diff ins")).toContain("seed=2");
  expect(page.text("#facts")).toMatch(/Children ?#2/);
  expect((await visitor.open("/tasks/2")).text("#facts")).toMatch(/Parent ?#1/);
});

test("compute adds up approvals, extensions and jobs, and shows the queue", async ({ parked }) => {
  const runners = { a100: { labels: ["a100"], concurrency: 1 }, big: { labels: ["big"] } };
  parked.configure({ runners, roles: { interpretation: "builtin" } });
  const first = await parked.file(specBlock({ gpu_hours: 2, runner: "big" }));
  parked.pass(30);
  await first.comment("approve");
  await first.comment("extend 1");
  await first.finishJob({ a: { score: 0.25 }, "<b>": { score: 0.75 } });
  parked.pass(7 * 24 * 60);
  const running = await parked.approve();
  await running.jobSays("launch");
  const curve = '```mermaid\nxychart-beta\n  x-axis "step" 1 --> 3\n  y-axis "loss"\n  line [3, 2, 1.5]\n```';
  await running.jobSays("progress", "", undefined, `## Progress: running\n\n1 of 4 cells done\n\n${curve}`);
  await parked.approve();
  const visitor = Visitor.at(parked);

  const page = await visitor.open("/compute");
  expect(page.texts(".totals dd")).toEqual(["5", "0.5", "1", "1"]);
  expect(page.rows("#experiments")[1].slice(2)).toEqual(["3", "3", "0.5", "17%"]);
  expect(page.rows("#pools tbody").toSorted()).toEqual([
    ["a100", "2", "0", "0%"],
    ["big", "3", "0.5", "17%"],
  ]);
  expect(page.rows("#weeks tbody").map((row) => row.slice(1, 3))).toEqual([
    ["2", "0"],
    ["3", "0.5"],
  ]);
  expect(page.rows("#jobs tbody").map((row) => row[2])).toEqual([
    "running · 1 of 4 cells done",
    "queued for a slot, number 1",
  ]);
  expect(page.rows("#stays").find(([status]) => status === "plan-pending")[3]).toBe("30 min");
  expect(weekOf(Date.parse("2025-03-09T23:59Z"))).toBe(Date.parse("2025-03-03T00:00Z"));

  expect((await visitor.open(`/tasks/${running.number}`)).source).toContain("A curve from 3 to 1.5");
  const results = await visitor.open("/tasks/1");
  expect(results.rows("#results")).toContainEqual(["arm=<b>", "0.75"]);
  expect(results.text("#files .badge")).toBe("Verified by hash");

  await parked.call("writer", "POST", "/issues", {
    title: "It works (HIGH confidence)",
    labels: ["clean-results"],
  });
  const gallery = await visitor.open("/results");
  expect(gallery.texts("main h2")).toEqual(["High confidence", "Low confidence"]);
  expect([gallery.text("#high h3"), gallery.text("#low .badge")]).toEqual(["It works", "draft"]);
});

test.for([
  ["its report has a table", true, "Job 1 3 of 4 cells done, in 2 stages · 1 dropped"],
  ["it has only its progress", false, "Job 1 100%, 1 of 1 cell done in the stage report"],
])("a job of two stages is not counted as its last, where %s", async ([, hasTable, said], { parked }) => {
  const stages = [
    { name: "sweep", cells: { seed: [1, 2, 3] }, steps: { run: "true" } },
    { name: "report", steps: { run: "true" } },
  ];
  const issue = await parked.approve({ steps: undefined, stages });
  const last = { title: "report", step: null, total: null, curve: [] };
  const table = tableOf([
    ...["finished", "finished", "dropped"].map((state, at) => ({
      stage: "sweep",
      parameters: { seed: `${at + 1}` },
      state,
    })),
    { name: "report", stage: "report", parameters: {} },
  ]);
  await issue.jobSays("launch");
  await issue.jobSays(
    "progress",
    "",
    undefined,
    hideProgress({ phase: "ended", fraction: 1, done: 1, total: 1, failed: 0, cells: [last] }),
  );
  await issue.jobSays(
    "results",
    "gpu_hours=0.5",
    undefined,
    hasTable ? hideResults(hiddenOf(table)) : "Done.",
  );
  await issue.jobSays("upload-verification", "verdict=PASS");
  await issue.endRun("success");

  expect((await Visitor.at(parked).open("/tasks/1")).texts("#attempts summary")).toEqual([said]);
});

test.for([
  ["no approval", [marker("launch", "## Launched (Variant B)")], "34 planned"],
  ["a bare approval", ["approve-large", marker("launch", "## Launched (Variant B)")], "34"],
  ["a launch that names none", [marker("launch")], undefined],
])(
  "a replay with %s counts the hours of the variant that was launched",
  async ([, said, hours], { parked }) => {
    const old = await parked.file("Long ago.", { labels: [] });
    await old.update({ state: "closed" });
    for (const text of [marker("plan", "- Variant A: 23 GPU-hours\n- Variant B: 34 GPU-hours"), ...said])
      await old.comment(text);
    await old.label("status:archived");
    expect((await Visitor.at(parked).open("/compute")).rows("#experiments tbody")[0]?.[2]).toBe(hours);
  },
);

test("an issue from before the bot is replayed, and a newer bot's is left unread", async ({ parked }) => {
  const old = await parked.file("Long ago.", { labels: [] });
  await old.update({ state: "closed" });
  for (const said of [marker("plan", "3 GPU-hours"), marker("launch")]) await old.comment(said);
  await old.label("status:archived");
  const newer = await parked.file();
  await parked.withoutWebhooks(() =>
    parked.world.addComment("epm[bot]", newer.number, "Hello.\n\n<!-- epm-record 99 AAAA -->"),
  );
  const visitor = Visitor.at(parked);

  const page = await visitor.open("/tasks/1");
  expect([page.text("#title .status"), page.text("#next .status")]).toEqual(["archived", "running"]);
  expect(page.texts("#refusals .badge")).toEqual(["no-approval", "no-review"]);
  expect(page.buttons()).toEqual([]);
  expect((await visitor.open("/tasks/2")).text("#next")).toContain("Upgrade");
});
