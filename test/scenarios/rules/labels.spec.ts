import { expect } from "vitest";
import { test } from "../../support/lab.ts";
import { marker, specBlock } from "../../support/texts.ts";

test.for([
  ["status:running", "writer", "no-approval"],
  ["Status:Done-Experiment", "writer", "no-approval"],
  ["status:proposed", "writer", "not-next"],
  ["status:whatever", "writer", "unknown-status"],
  ["status:approved", "triager", "not-a-writer"],
])("%s from the %s is put back with one comment", async ([label, by, code], { parked }) => {
  const issue = await parked.file();
  const before = issue.replies.length;
  await issue.label(label, { by });
  await parked.sweep();
  expect(issue.status).toBe("plan-pending");
  expect(issue.replies).toHaveLength(before + 1);
  expect(issue.reply).toMatch(new RegExp(`${code}[\\s\\S]*a writer reads the plan`));
});

test("a label that is only removed is restored in silence", async ({ parked }) => {
  const issue = await parked.file();
  const before = issue.comments.length;
  await issue.unlabel("status:plan-pending");
  expect(issue.status).toBe("plan-pending");
  expect(issue.comments).toHaveLength(before);
});

test.for([true, false])(
  "a swap to status:approved approves (removing first: %s)",
  async (removesFirst, { parked }) => {
    const issue = await parked.file();
    const halves = [() => issue.unlabel("status:plan-pending"), () => issue.label("status:approved")];
    const webhooks = await parked.withoutWebhooks(async () => {
      for (const half of removesFirst ? halves : halves.toReversed()) await half();
    });
    await parked.deliver(...webhooks);
    expect(issue.status).toBe("running");
    expect(issue.runs).toHaveLength(1);
  },
);

test("labels stand for abort, retry, promote and archive", async ({ parked }) => {
  const issue = await parked.issueAt("code-reviewing");
  await issue.label("status:blocked");
  expect(issue.status).toBe("blocked");
  await issue.label("status:code-reviewing");
  await issue.comment("/review pass");
  await issue.finishJob();
  await issue.label("status:done-experiment");
  expect(issue.status).toBe("done-experiment");
  await issue.label("status:archived");
  expect(issue.status).toBe("archived");
});

test("status:planning voids the approval, and never stops a job", async ({ parked }) => {
  const issue = await parked.issueAt("implementing");
  await issue.label("status:planning");
  expect(issue.status).toBe("plan-pending");
  expect(issue.card).toContain("not approved");

  const running = await parked.issueAt("running");
  await running.label("status:planning");
  expect(running.reply).toContain("job-running");
  expect(running.runs[0].status).toBe("queued");
});

test("filing with status:approved approves nothing", async ({ parked }) => {
  const issue = await parked.file(specBlock(), { labels: ["status:approved"] });
  expect(issue.status).toBe("plan-pending");
  expect(issue.runs).toEqual([]);
});

test("a label set by another workflow counts for nothing", async ({ parked }) => {
  const issue = await parked.file();
  await issue.label("status:approved", { by: "job" });
  expect(issue.status).toBe("plan-pending");
});

test("an issue that predates the bot is adopted where it is, and starts no job", async ({ parked }) => {
  let running: Awaited<ReturnType<typeof parked.file>>;
  let pending: typeof running;
  await parked.withoutWebhooks(async () => {
    running = await parked.file(specBlock(), { labels: ["status:running"] });
    pending = await parked.file("Old work.", { labels: ["type:experiment", "status:plan-pending"] });
    await pending.comment(marker("plan", specBlock()));
    for (const issue of [running, pending]) await issue.comment("approve");
  });
  parked.pass(60);
  await parked.restart();
  expect([running.status, pending.status]).toEqual(["running", "plan-pending"]);
  expect(parked.world.runs.all()).toEqual([]);
  await pending.comment("approve");
  expect(pending.runs).toHaveLength(1);
});

test("the card of an issue without a type asks for the label, which no reply can stand in for", async ({
  parked,
}) => {
  const issue = await parked.file("Speed the loader up.", { labels: ["status:proposed"] });
  expect(issue.card).toContain("a writer gives the issue exactly one `type:` label");
  await issue.label("type:infra");
  expect(issue.status).toBe("planning");
});
