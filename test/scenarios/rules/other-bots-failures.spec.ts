import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { JOB_LOGIN } from "../../../src/local/github/rows.ts";
import { runAction } from "../../support/action.ts";
import { byApp, delayRuns, failOnce, isCommentPost, isDispatch, lagReads } from "../../support/faults.ts";
import { test } from "../../support/lab.ts";
import { marker, specBlock } from "../../support/texts.ts";

// Failures that users of other GitHub bots have reported.

const answersTo = (issue, id) => issue.replies.filter(({ body }) => body.includes(`#issuecomment-${id})`));

test("approve counts once with CRLF, a space or more paragraphs", async ({ parked }) => {
  for (const text of ["approve\r\n", "approve ", "approve\r\n\r\nThanks.\r\n\r\n/approve"]) {
    const issue = await parked.file();
    const id = await issue.comment(text);
    expect([issue.runs.length, answersTo(issue, id).length]).toEqual([1, 1]);
    expect(issue.reply).not.toContain("Refused");
  }
});

test("a quoted, fenced or negated command or marker does nothing", async ({ parked }) => {
  const issue = await parked.file();
  const { length } = issue.replies;
  for (const said of ["approve", "/approve", "<!-- epm:approval v1 -->"]) {
    for (const text of [
      `> ${said}`,
      `~~~\n${said}\n~~~`,
      `- ${said}`,
      `I do not ${said}`,
      `Say:\n\n    ${said}`,
    ])
      await issue.comment(text);
  }
  await parked.sweep();
  // Some of them look like a slip, and are told how to give the command.
  expect(issue.replies.slice(length).filter(({ body }) => !body.includes("`near-miss`"))).toEqual([]);
  expect([issue.runs.length, issue.status]).toEqual([0, "plan-pending"]);
});

test("an old command that is edited and then deleted runs no second time", async ({ parked }) => {
  const issue = await parked.file();
  const id = await issue.comment("approve");
  await issue.finishJob();
  await issue.label("status:planning");
  await issue.editComment(id, "approve!");
  await issue.deleteComment(id);
  await parked.restart();
  expect([issue.status, issue.runs.length]).toEqual(["plan-pending", 1]);
});

test("the bot's own comments and labels cause no further call", async ({ parked }) => {
  const issue = await parked.file();
  const [command] = await parked.withoutWebhooks(() => issue.comment("approve"));
  const echoes = await parked.withoutWebhooks(() => parked.deliver(command));
  expect(echoes.length).toBeGreaterThanOrEqual(5);
  expect((await parked.callsDuring(() => parked.deliver(...echoes))).calls).toEqual([]);
});

test("permission decides who approves, and association does not", async ({ parked }) => {
  await parked.setRole("stranger", "push");
  await parked.setRole("maintainer", "pull");
  const issue = await parked.file();
  for (const [by, association, runs] of [
    ["maintainer", "MEMBER", 0],
    ["stranger", "CONTRIBUTOR", 1],
  ]) {
    const [webhook] = await parked.withoutWebhooks(() => issue.comment("approve", { by }));
    await parked.deliver({
      ...webhook,
      body: webhook.body.replace(/"author_association":"\w+"/g, `"author_association":"${association}"`),
    });
    expect(issue.runs).toHaveLength(runs);
  }
});

test("the real card is edited, though it is comment 133 and a stranger pasted its tag", async ({
  parked,
}) => {
  const issue = await parked.file("Not managed yet.", { labels: [] });
  const chatter = (count) =>
    Array.from({ length: count }, () => parked.world.addComment("stranger", 1, "<!-- epm-card -->\nMine."));
  chatter(132);
  await issue.update({ body: specBlock() });
  chatter(15);
  await issue.comment("approve");
  expect(issue.comments[132].body).toContain("Status: `running`");
  expect(issue.comments.filter(({ edit }) => edit)).toHaveLength(1);
});

test("events at once, redelivered, with lagging reads, give one card and one dispatch", async ({
  parked,
}) => {
  lagReads(parked);
  const storm = async (action) => {
    const webhooks = await parked.withoutWebhooks(action);
    const all = [
      ...webhooks,
      ...webhooks.map((webhook) => ({ ...webhook, id: `${webhook.id}-again` })),
      webhooks[0],
    ];
    await Promise.all(all.map((webhook) => parked.deliver(webhook)));
    await parked.sweep();
    await parked.sweep();
  };
  let issue: Awaited<ReturnType<typeof parked.file>>;
  await storm(async () => {
    issue = await parked.file();
  });
  await storm(() =>
    Promise.all([issue.comment("approve"), issue.label("status:approved", { by: "maintainer" })]),
  );
  expect(issue.comments.filter(({ body }) => body.includes("epm-card"))).toHaveLength(1);
  expect([issue.markers("plan").length, issue.runs.length, issue.status]).toEqual([1, 1, "running"]);
});

test.for([
  ["comment", isCommentPost, true],
  ["comment", isCommentPost, false],
  ["dispatch", isDispatch, true],
  ["dispatch", isDispatch, false],
])("a 502 on the %s gives one answer and one job (case %#)", async ([, matches, applied], { parked }) => {
  const issue = await parked.file();
  const fault = failOnce(parked, byApp(matches), { applied });
  const id = await issue.comment("approve");
  for (const minutes of [1, 2, 2]) await parked.sweep(minutes);
  expect([fault.fired, answersTo(issue, id).length, issue.runs.length]).toEqual([true, 1, 1]);
  expect(parked.errors.splice(0)).toHaveLength(matches === isDispatch ? 1 : 0);
});

test("after approval, neither a push nor an edited or deleted plan changes what runs", async ({ onDisk }) => {
  const approved = await onDisk.push("main");
  const issue = await onDisk.file("Try it.");
  const plan = await issue.comment(marker("plan", specBlock({ steps: { run: "echo approved" } })));
  await issue.comment("approve");
  await onDisk.push("main");
  await issue.editComment(plan, marker("plan", specBlock({ steps: { run: "echo swapped" } })));
  await issue.deleteComment(plan);
  const { assignment } = await runAction(onDisk, "claim", issue.runs[0].inputs);
  expect(JSON.parse(readFileSync(assignment, "utf8"))).toMatchObject({
    job: { commit: approved },
    spec: { steps: { run: "echo approved" } },
  });
});

test("of three quick comments, the one whose event is dropped still runs, once", async ({ parked }) => {
  const issue = await parked.file();
  const ids = [];
  const [first, , third] = await parked.withoutWebhooks(async () => {
    for (const text of ["/status", "approve", "/status"]) ids.push(await issue.comment(text));
  });
  await parked.deliver(third, first);
  await parked.sweep();
  expect([issue.runs.length, ...ids.map((id) => answersTo(issue, id).length)]).toEqual([1, 1, 1, 1]);
});

test("two dispatches whose runs appear late and reversed are each followed by their own issue", async ({
  parked,
}) => {
  delayRuns(parked, 30);
  const [first, second] = [await parked.file(), await parked.file()];
  await Promise.all([first.comment("approve"), second.comment("approve")]);
  await first.comment("abort");
  for (const minutes of [0.4, 1, 2]) await parked.sweep(minutes);
  expect([first, second].map(({ runs }) => runs.map(({ status }) => status))).toEqual([
    ["completed"],
    ["queued"],
  ]);
  await second.finishJob();
  expect([first.status, second.status]).toEqual(["blocked", "awaiting-promotion"]);
});

test("when the job's token and the App's expire mid-run, the results are posted with fresh ones", async ({
  onDisk,
}) => {
  const issue = await onDisk.issueAt("running");
  const [{ id, inputs }] = issue.runs;
  const env = { GITHUB_RUN_ID: String(id) };
  const token = onDisk.local.credentials.issue(JOB_LOGIN, 24 * 3_600_000);
  const { assignment } = await runAction(onDisk, "claim", { ...inputs, token }, env);
  onDisk.pass(25 * 60);
  const { outcome } = await runAction(onDisk, "run", { assignment });
  expect((await runAction(onDisk, "report", { ...inputs, outcome, token }, env)).exitCode).toBe(1);
  await runAction(onDisk, "report", { ...inputs, outcome }, env);
  expect(issue.status).toBe("awaiting-promotion");
});

test.for([
  ["failure", true, "ended without a report"],
  ["success", true, "ended without a report"],
  ["startup_failure", false, "never started it"],
])(
  "the sweep reports a run that ended in %s with no marker and no webhook",
  async ([conclusion, launches, words], { parked }) => {
    const issue = await parked.issueAt("running");
    if (launches) await issue.jobSays("launch");
    await parked.sweep();
    await parked.withoutWebhooks(() => issue.endRun(conclusion));
    await parked.sweep(2);
    expect(issue.reply).toContain(words);
    expect(issue.runs).toHaveLength(2);
  },
);
