import { expect } from "vitest";
import { decodeRecord, recordLine } from "../../../src/pipeline/history/record.ts";
import { hideResults } from "../../../src/protocol/results/run-results.ts";
import { findSpec } from "../../../src/protocol/spec/find-spec.ts";
import {
  COMPARE,
  campaignText,
  deleteIssue,
  memberText,
  scoredTable,
  TWO_ARMS,
} from "../../support/campaigns.ts";
import { test } from "../../support/lab.ts";
import { hiddenOf, marker, specBlock } from "../../support/texts.ts";

const dispatched = (lab) =>
  lab.world.runs
    .all()
    .flatMap(({ workflow, inputs }) => (workflow === "epm-run.yml" ? Number(inputs.issue) : []));
const ANSWERED = marker("next-experiments", "Verdict: ANSWERED");
const gain = (size) => (cell) => (cell.method === "old" ? 0 : size) + (Number(cell.seed) % 3) / 100;

async function approved(lab, limits) {
  const campaign = await lab.file(campaignText(limits), { labels: ["type:campaign"] });
  await campaign.comment("approve");
  return campaign;
}

function join(lab, spec = {}, options = {}) {
  return lab.file(memberText(1, spec), options);
}

async function roleSays(campaign, body) {
  await campaign.jobSays("next-experiments", "usd=1", undefined, body);
  await campaign.endRun(
    "success",
    campaign.runs.findLast(({ status }) => status !== "completed"),
  );
}

async function finish(issue, hours, scoreOf = gain(0), examplesOf = undefined) {
  const { spec } = findSpec(issue.markers("plan").at(-1).body).value;
  const [, commit] = /Commit \| .*\/commit\/(\w+)/.exec(issue.card);
  await issue.jobSays("launch");
  const results = hideResults(hiddenOf(scoredTable(spec, commit, scoreOf, examplesOf)));
  await issue.jobSays("results", `gpu_hours=${hours}`, undefined, results);
  await issue.jobSays("upload-verification", "verdict=PASS");
  await issue.endRun("success");
}

test("the plan states the limits, and takes the approval of its size", async ({ parked }) => {
  parked.configure({ approvals: { auto_under_gpu_hours: 5 } });
  const text = "---\ncampaign: { gpu_hours: 40, per_experiment: 8, at_once: 2, days: 3 }\n---\nWhich mix?";
  const campaign = await parked.file(text, { labels: [] });
  expect(campaign.labels).toEqual(expect.arrayContaining(["type:campaign", "status:plan-pending"]));
  expect(campaign.markers("plan")[0].body).toMatch(/40, for all.*up to 8 GPU.*2 experiments.*3 from the/s);
  const early = await join(parked);
  expect([early.status, early.card]).toEqual(["plan-pending", expect.stringContaining("not been approved")]);
  await campaign.comment("approve");
  expect(campaign.reply).toContain("needs-approve-large");
  const approval = await campaign.comment("approve-large", { by: "maintainer" });
  expect([campaign.status, early.status, dispatched(parked)]).toEqual(["running", "running", [2]]);
  expect(early.card).toContain(
    `[maintainer's approval](${parked.world.origin}/local/example/issues/1#issuecomment-${approval})`,
  );
  expect((await parked.callsDuring(() => parked.sweep(6))).writes).toEqual([]);
});

test("experiments filed together reserve 125%, wait their turn, and give back the rest", async ({
  parked,
}) => {
  parked.configure({ roles: { interpretation: "builtin" } });
  const campaign = await approved(parked, { gpu_hours: 11 });
  const issues = await Promise.all([1, 2, 3, 4].map(() => join(parked, { gpu_hours: 4 })));
  const running = () => dispatched(parked).map((number) => parked.issue(number));
  expect(running()).toHaveLength(2);
  expect(campaign.card).toContain("| Reserved | 10 GPU-hours |");
  expect(issues.filter(({ card }) => card.includes("waits its turn"))).toHaveLength(2);
  await parked.restart();
  await finish(running()[0], 1);
  await finish(running()[1], 4.5);
  expect(running()).toHaveLength(3);
  await finish(running()[2], 1);
  expect([running().length, campaign.status]).toEqual([3, "awaiting-promotion"]);
  expect(campaign.card).toMatch(/6\.5 used of 11 approved.*too few of its GPU-hours/s);
  expect(campaign.draft.row.title).toBe("No improvement was confirmed in 3 experiments (LOW confidence)");

  await campaign.comment("extend 1");
  expect([running().length, campaign.status]).toEqual([4, "running"]);
});

test("what the campaign cannot approve waits for a person, and says why", async ({ parked }) => {
  const runners = { box: { labels: ["gpu"] }, dear: { labels: ["gpu"] } };
  parked.configure({ runners, approvals: { auto_under_gpu_hours: 2 } });
  await approved(parked, { gpu_hours: 20, per_experiment: 4, pools: ["box"], compare: COMPARE });
  for (const [spec, by, why] of [
    [TWO_ARMS, "stranger", "author could not have approved it"],
    [{ ...TWO_ARMS, gpu_hours: 5 }, "writer", "more GPU-hours than"],
    [{ ...TWO_ARMS, runner: "dear" }, "writer", "uses a pool"],
    [{ ...TWO_ARMS, variants: { a: {}, b: {} } }, "writer", "choose a variant"],
    [{ ...TWO_ARMS, compare: { metric: "loss" } }, "writer", "is not the campaign's"],
  ]) {
    const issue = await join(parked, spec, { by });
    expect([issue.status, issue.card]).toEqual(["plan-pending", expect.stringContaining(why)]);
  }
  expect(dispatched(parked)).toEqual([]);
  await parked.issue(3).comment("approve");
  expect(parked.issue(1).card).toContain("| Reserved | 6.25 GPU-hours |");
  const inherits = await join(parked, { cells: TWO_ARMS.cells });
  expect(inherits.markers("plan")[0].body).toContain("compare: {metric: score");
  const same = await join(parked, { ...TWO_ARMS, compare: { ...COMPARE, goal: undefined } });
  expect(dispatched(parked)).toEqual([3, inherits.number, same.number]);
});

test("the config's approvers hold for authors, and for whoever posts proposals", async ({ parked }) => {
  parked.configure({ approvals: { approvers: ["maintainer"] } });
  const campaign = await parked.file(campaignText({ gpu_hours: 10 }), { labels: ["type:campaign"] });
  await campaign.comment("approve", { by: "maintainer" });
  await join(parked);
  await campaign.comment(marker("next-experiments", `### 1. Mine\n\n${specBlock()}`));
  expect(campaign.reply).toContain("not-an-approver");
  const allowed = await join(parked, {}, { by: "maintainer" });
  expect(dispatched(parked)).toEqual([allowed.number]);
});

test("new code is still reviewed, and a failure frees its place until it is mended", async ({ parked }) => {
  const campaign = await approved(parked, { gpu_hours: 10, at_once: 1 });
  const [first, second] = [await join(parked, { ref: undefined }), await join(parked)];
  expect([first.status, second.status, dispatched(parked)]).toEqual(["implementing", "plan-pending", []]);
  expect(campaign.card).toMatch(/a writer does what.*1\.25 reserved \| waits for a person/s);
  await first.submit();
  await first.comment("/review pass");
  await first.jobSays("launch");
  await first.jobSays("failure", "class=code gpu_hours=0.25", undefined, "failure_class: code");
  await first.endRun("failure");
  expect(campaign.card).toContain("| #2 | An experiment | 0.25 | failed |");
  await first.comment("retry");
  expect(dispatched(parked)).toEqual([2, 3]);
  await finish(second, 1);
  expect(dispatched(parked)).toEqual([2, 3, 2]);
  expect(campaign.card).toContain("0.25, and 1 reserved");
});

test("an edit, a new plan, an extension and a deletion cannot pass the hours", async ({ parked }) => {
  const campaign = await approved(parked, { gpu_hours: 6 });
  const [first, second] = [await join(parked, { gpu_hours: 4 }), await join(parked, { gpu_hours: 2 })];
  await second.update({ body: memberText(1, { gpu_hours: 3 }) });
  await first.update({ body: specBlock({ gpu_hours: 1 }) });
  await first.comment("extend 0.5");
  expect(first.reply).toContain("stops at its old limit");
  expect([dispatched(parked), campaign.card]).toEqual([[2], expect.stringContaining("| Reserved | 5 GPU")]);
  await finish(first, 2);
  await first.update({ body: memberText(1, { gpu_hours: 3.5 }) });
  await first.label("status:planning");
  expect(dispatched(parked)).toEqual([2, 3]);

  deleteIssue(parked.world, second.number);
  await parked.sweep(6);
  expect(campaign.card).toMatch(/5\.75 used of 6.*3\.75, presumed \| deleted/s);
  expect(dispatched(parked)).toEqual([2, 3]);
});

test("a campaign that loses its records finds its reservations again", async ({ parked }) => {
  const campaign = await approved(parked, { gpu_hours: 6 });
  const known = campaign.replies.length;
  await join(parked, { gpu_hours: 4 });
  await parked.withoutWebhooks(async () => {
    for (const { id } of campaign.replies.slice(known))
      parked.world.deleteComment(
        "maintainer",
        campaign.comments.find((row) => row.id === id),
      );
  });
  await parked.sweep();
  await join(parked, { gpu_hours: 4 });
  await campaign.comment("retry");
  expect([dispatched(parked), campaign.card]).toEqual([[2], expect.stringContaining("| Reserved | 5 GPU")]);
});

test("abort stops every job and starts no more, until a person says retry", async ({ parked }) => {
  const campaign = await approved(parked, { gpu_hours: 10, at_once: 2 });
  const issues = [await join(parked), await join(parked), await join(parked)];
  await campaign.comment("abort");
  expect(issues.map(({ status }) => status)).toEqual(["blocked", "blocked", "plan-pending"]);
  await parked.sweep();
  expect(parked.world.runs.all().map(({ conclusion }) => conclusion)).toEqual(["cancelled", "cancelled"]);
  await issues[0].comment("retry");
  expect(dispatched(parked)).toEqual([2, 3]);
  await campaign.comment("retry");
  expect(dispatched(parked).slice(2).sort()).toEqual([2, 4]);

  await campaign.comment("abort");
  await campaign.comment(ANSWERED);
  await parked.sweep();
  expect([campaign.status, campaign.card]).toEqual([
    "awaiting-promotion",
    expect.stringContaining("stopped it"),
  ]);
});

test("a winner is the best only once it has won again on fresh seeds", async ({ parked }) => {
  parked.configure({ roles: { interpretation: "builtin" } });
  const campaign = await approved(parked, { gpu_hours: 20, compare: COMPARE });
  const newest = () => parked.issue(dispatched(parked).at(-1));
  await finish(await join(parked, TWO_ARMS), 0.5, gain(0.9));
  const { spec } = findSpec(newest().row.body).value;
  expect(spec.cells.map(({ seed }) => seed)).toEqual(["10001", "10002", "10003", "10001", "10002", "10003"]);
  expect(campaign.card).toContain("| Best so far | none is confirmed |");
  await finish(newest(), 0.5, gain(0));
  expect(campaign.card).toMatch(/none is confirmed.*Not confirmed by #\d/s);

  const reviewed = await join(parked, { ...TWO_ARMS, ref: undefined });
  await reviewed.submit();
  await reviewed.comment("/review pass");
  await finish(reviewed, 0.5, gain(0.5));
  await campaign.comment(ANSWERED);
  expect([campaign.status, newest().row.title]).toEqual([
    "running",
    `Confirm #${reviewed.number} on fresh seeds`,
  ]);
  await finish(newest(), 0.5, gain(0.4));
  expect(campaign.card).toMatch(/Best so far \| `method=new`.*\+0\.40.*4 comparisons, in 2 experiments/s);
  expect(campaign.status).toBe("awaiting-promotion");

  const { draft } = campaign;
  await draft.update({
    body: draft.row.body.replace("### Next steps", "The score of `method=new` is 0.73.\n\n$&"),
  });
  expect([campaign.status, campaign.markers("reviewer-verdict").at(-1).body]).toEqual([
    "interpreting",
    expect.stringContaining("0.73"),
  ]);
});

test("an experiment that the bot reads before its campaign runs once that is approved", async ({
  parked,
}) => {
  const { world } = parked;
  world.openIssue("writer", "A question", campaignText({ gpu_hours: 20 }), ["type:campaign"]);
  world.setClosed("writer", 1, true);
  const issue = await join(parked, TWO_ARMS);
  expect(parked.issue(1).status).toBe("");
  await parked.issue(1).update({ state: "open" });
  await parked.issue(1).comment("approve");
  expect(dispatched(parked)).toEqual([issue.number]);
});

test("it gives up after experiments in a row find nothing, and ends with its days", async ({ parked }) => {
  const campaign = await approved(parked, { gpu_hours: 20, give_up_after: 2 });
  const outsider = await join(parked, TWO_ARMS, { by: "stranger" });
  for (const _ of [1, 2]) await finish(await join(parked, TWO_ARMS), 0.5);
  expect(campaign.card).toContain("too many experiments in a row");
  await outsider.comment("/status");
  expect(outsider.card).toContain("author could not have approved it");
  expect((await join(parked)).card).toContain("it has ended");

  const brief = await approved(parked, { gpu_hours: 20, days: 1 });
  const started = await parked.file(memberText(brief.number));
  await parked.sweep(24 * 60 + 1);
  expect([brief.status, brief.card]).toEqual(["running", expect.stringContaining("its days ran out")]);
  await started.comment("archive");
  await parked.sweep();
  expect(brief.status).toBe("awaiting-promotion");
});

test("the role is asked again as experiments end, and what it proposes runs", async ({ parked }) => {
  parked.configure({ roles: { "next-experiments": "claude", plan: "claude" } });
  const campaign = await approved(parked, { gpu_hours: 10, compare: COMPARE });
  const answer = (body) => roleSays(campaign, body);
  const proposal = (hours) =>
    `### ${hours}. Try\n\nHypothesis: @all is *new*.\n\n${specBlock({ cells: TWO_ARMS.cells, gpu_hours: hours })}`;
  await answer(`${proposal(1)}\n\n${proposal(9)}`);
  expect([dispatched(parked), campaign.runs.length]).toEqual([[2], 1]);
  expect(campaign.card).toMatch(/#2 \| @\u200Ball is new\. \| 1\.25 reserved.*#3 .* waits for a person/s);
  await finish(parked.issue(2), 0.5);
  expect(campaign.runs).toHaveLength(2);
  await answer("Verdict: ANSWERED");
  expect(campaign.card).toMatch(/\\\$2\.00 of/);
  expect(campaign.status).toBe("awaiting-promotion");
});

test("a role whose answer starts nothing is asked twice more, and then a person is", async ({ parked }) => {
  parked.configure({ roles: { "next-experiments": "claude" } });
  const campaign = await approved(parked, { gpu_hours: 10, compare: COMPARE });
  await roleSays(campaign, `### 1. No baseline\n\n${specBlock({ cells: { method: ["a", "b"] } })}`);
  const record = decodeRecord(campaign.replies.findLast(({ body }) => recordLine(body)));
  expect(record.state.ledger.unfiled).toEqual([expect.stringContaining("No arm matches the baseline")]);
  for (const _ of [1, 2]) await roleSays(campaign, "I would wait.");
  await parked.sweep(20);
  expect([campaign.runs.length, campaign.card]).toEqual([3, expect.stringContaining("a writer files")]);
});

test("a bot that is trusted to review starts no experiment, unless the role is left to it", async ({
  parked,
}) => {
  const propose = () =>
    campaign.comment(marker("next-experiments", `### 1. Mine\n\n${specBlock()}`), { by: "reviewer[bot]" });
  parked.configure({ trusted_bots: ["reviewer[bot]"] });
  const campaign = await approved(parked, { gpu_hours: 10 });
  await propose();
  expect([dispatched(parked), campaign.reply]).toEqual([[], expect.stringContaining("not-the-proposer")]);
  parked.configure({ trusted_bots: ["reviewer[bot]"], roles: { "next-experiments": "manual" } });
  await propose();
  expect(dispatched(parked)).toEqual([2]);
});

test("the campaign says so when what it filed waits for a person's review of its plan", async ({
  parked,
}) => {
  const campaign = await approved(parked, { gpu_hours: 10 });
  parked.configure({ roles: { consistency: "manual" } });
  await campaign.comment(marker("next-experiments", `### 1. Mine\n\n${specBlock()}`));
  await parked.sweep(6);
  expect(parked.issue(2).status).toBe("planning");
  expect(campaign.card).toMatch(/a writer does what.*#2 .* waits for a person/s);
});

test("a comparison that cannot be made, and a confirmation that fails, have found nothing", async ({
  parked,
}) => {
  parked.configure({ roles: { interpretation: "builtin" } });
  const campaign = await approved(parked, { gpu_hours: 20, give_up_after: 2 });
  await finish(await join(parked, { ...TWO_ARMS, compare: { ...COMPARE, metric: "typo" } }), 0.5);
  await finish(await join(parked, TWO_ARMS), 0.5, gain(0.9));
  const again = parked.issue(dispatched(parked).at(-1));
  await again.jobSays("launch");
  await again.jobSays("failure", "class=code gpu_hours=0.25", undefined, "failure_class: code");
  await again.endRun("failure");
  expect(campaign.status).toBe("awaiting-promotion");
  expect(campaign.draft.row.body).toMatch(/comparison could not be made.*Not confirmed: #\d has no results/s);
});

test("the luck of the examples, which fresh seeds meet again, is not confirmed", async ({ parked }) => {
  const campaign = await approved(parked, { gpu_hours: 20, compare: { ...COMPARE, unit: "id" } });
  const winning =
    (wins) =>
    ({ method }) =>
      new Map(Array.from({ length: 100 }, (_, id) => [String(id), Number(id < wins === (method === "new"))]));
  for (const [wins, best] of [
    [62, "none is confirmed"],
    [80, "`method=new`"],
  ]) {
    await finish(await join(parked, { cells: TWO_ARMS.cells }), 0.5, gain(0), winning(wins));
    await finish(parked.issue(dispatched(parked).at(-1)), 0.5, gain(0), winning(wins));
    expect(campaign.card).toContain(`| Best so far | ${best}`);
  }
});
