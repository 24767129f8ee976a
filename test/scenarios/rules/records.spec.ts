import { expect } from "vitest";
import { decodeRecord, encodeRecord } from "../../../src/pipeline/history/record.ts";
import { test } from "../../support/lab.ts";
import { specBlock } from "../../support/texts.ts";

test("a command given while the bot was down runs once when it is back", async ({ parked }) => {
  const issue = await parked.file();
  await parked.restart(() => parked.world.addComment("writer", issue.number, "approve"));
  const { writes } = await parked.callsDuring(() => parked.sweep());
  await parked.restart();
  expect(writes).toEqual([]);
  expect([issue.status, issue.runs.length]).toEqual(["running", 1]);
});

test.for(["edited", "deleted"])(
  "when a record is %s, nothing starts until retry",
  async (how, { parked }) => {
    const issue = await parked.issueAt("code-reviewing");
    const { id } = issue.replies.at(-1);
    await (how === "edited" ? issue.editComment(id, "Tidied up.") : issue.deleteComment(id));
    expect(issue.card).toContain("`retry`");
    await issue.comment("/review pass");
    expect(issue.reply).toContain("history-damaged");
    await issue.comment("retry");
    expect(issue.runs).toEqual([]);
    await issue.comment("/ready");
    await issue.comment("/review pass");
    expect(issue.runs).toHaveLength(1);
  },
);

test("deleting the record of a running job neither loses nor repeats the job", async ({ parked }) => {
  const issue = await parked.file();
  await issue.comment("approve");
  await issue.jobSays("launch");
  await issue.deleteComment(issue.replies.at(-1).id);
  await issue.comment("retry");
  await issue.finishJob();
  expect([issue.status, issue.runs.length]).toEqual(["awaiting-promotion", 1]);
});

test("a deleted or edited card is put right, and holds nothing up", async ({ parked }) => {
  const issue = await parked.file();
  const { card } = issue;
  await issue.editComment(issue.comments[0].id, "<!-- epm-card -->\nStatus: approved");
  expect(issue.card).toBe(card);
  await issue.deleteComment(issue.comments[0].id);
  expect(issue.card).toBe(card);
  await issue.comment("approve");
  expect(issue.status).toBe("running");
});

test.for(["writer", "job"])("a record forged by the %s approves nothing", async (by, { parked }) => {
  const issue = await parked.file();
  const last = issue.replies.at(-1);
  const record = decodeRecord({ ...last, id: String(last.id) });
  record.sequence++;
  record.state.approval = {
    by: "maintainer",
    event: String(await issue.comment("Nice", { by: "maintainer" })),
    digest: record.state.plan.digest,
    gpuHours: 1,
  };
  await issue.comment(encodeRecord(record), { by });
  await parked.sweep();
  expect([issue.status, issue.runs.length]).toEqual(["plan-pending", 0]);
});

test("a config change replays nothing", async ({ parked }) => {
  const issue = await parked.issueAt("running");
  await issue.finishJob();
  parked.configure({ roles: { gate: "manual", "lit-review": "manual" }, caps: { "code-review": 1 } });
  const { writes } = await parked.callsDuring(() => parked.sweep());
  expect(writes.filter(({ method }) => method !== "PATCH")).toEqual([]);
  expect(issue.status).toBe("awaiting-promotion");
});

test("a long backlog of commands is answered once each, across pages", async ({ parked }) => {
  const issue = await parked.file(specBlock());
  const ids = [];
  await parked.restart(() => {
    for (let count = 0; count < 120; count++)
      ids.push(parked.world.addComment("writer", issue.number, "promote").id);
  });
  const answers = issue.replies.flatMap(({ body }) =>
    [...body.matchAll(/`promote`\]\(\S+-(\d+)\)/g)].map(([, id]) => Number(id)),
  );
  expect(answers).toEqual(ids);
});

test("a job whose record is deleted keeps its slot for a process that has not seen it", async ({
  parked,
}) => {
  parked.configure({ runners: { box: { labels: ["gpu"], concurrency: 1 } } });
  const [first, second] = [await parked.approve(), await parked.file()];
  const record = first.replies.at(-1).id;
  await first.jobSays("launch");
  await parked.restart();
  await parked.withoutWebhooks(() => first.deleteComment(record));
  await second.comment("approve");
  expect(second.runs).toEqual([]);
  expect(second.card).toContain("the job waits for a slot in the `box` pool");
});
