import { expect } from "vitest";
import { test } from "../support/lab.ts";
import { marker, specBlock } from "../support/texts.ts";
import { Visitor } from "./visitor.ts";

const saidBy = (issue, person) =>
  issue.comments.filter(({ actor }) => actor === person).map(({ body }) => body);

test("approve is not posted for a plan that the page did not show", async ({ parked }) => {
  const issue = await parked.file();
  const visitor = Visitor.at(parked);
  const stale = await visitor.open("/tasks/1");
  await issue.update({ body: specBlock({ steps: { run: "something else" } }) });
  for (const fields of [
    { say: "approve", text: "Fine." },
    { text: "approve" },
    { text: marker("approval") },
  ]) {
    const page = await stale.send(fields);
    expect([page.status, page.text("#problem")]).toEqual([
      422,
      expect.stringContaining("The plan has changed"),
    ]);
    expect(page.text("#text")).toMatch(/Fine\.|approv/);
  }

  // The bot has yet to see this one, and would take an approval below it for its own.
  const shown = await visitor.open("/tasks/1");
  const held = await parked.withoutWebhooks(() => issue.comment(marker("plan", specBlock({ gpu_hours: 4 }))));
  expect((await shown.send({ say: "approve" })).status).toBe(422);
  expect(saidBy(issue, "maintainer")).toEqual([]);

  await parked.deliver(...held);
  expect((await stale.send({ text: "A remark decides nothing." })).status).toBe(200);
  const after = await (await visitor.open("/tasks/1")).send({ say: "approve", text: "Half a" });
  expect([issue.status, saidBy(issue, "maintainer").at(-1), after.text("#text")]).toEqual([
    "running",
    "approve",
    "Half a",
  ]);
});

test("nothing but a tick for the newest plan lifts the refusal", async ({ parked }) => {
  const issue = await parked.file(specBlock({ gpu_hours: 0.1 }));
  let page = await Visitor.at(parked).open("/tasks/1");
  await issue.update({ body: specBlock({ gpu_hours: 15 }) });
  for (const fields of [{ say: "approve" }, { text: "" }, { say: "/status" }, { text: "A remark." }]) {
    page = await (await page.send(fields)).send({ say: "approve" });
    expect([page.status, page.text("#outdated")]).toEqual([422, expect.stringContaining("I have read")]);
  }
  const tick = () => ({ "read-plan": page.document.querySelector("[name=read-plan]").getAttribute("value") });
  await issue.update({ body: specBlock({ gpu_hours: 16 }) });
  page = await page.send({ say: "approve", ...tick() });
  expect([page.status, issue.status]).toEqual([422, "plan-pending"]);
  await page.send({ say: "approve", ...tick() });
  expect(issue.card).toContain("16 approved");
});

test.for([
  [{ say: "/drop", text: "seed=1" }, "/drop CELLS: reason"],
  [{ say: "/drop", text: "seed=7: it diverges" }, "No cell matches seed=7"],
  [{ text: "/drop seed=7: it diverges" }, "No cell matches seed=7"],
  [{ text: "promote" }, "does not apply while the issue is at running"],
])(
  "a command that the bot would refuse comes back with the reason: %j",
  async ([fields, reason], { parked }) => {
    const issue = await parked.approve({ cells: { seed: [1, 2] } });
    const page = await (await Visitor.at(parked).open("/tasks/1")).send(fields);
    expect([page.text("#problem"), page.text("#text"), saidBy(issue, "maintainer")]).toEqual([
      expect.stringContaining(reason),
      fields.text,
      [],
    ]);
  },
);

test("a comment that is sent again is posted once, though this server never saw it", async ({ parked }) => {
  const issue = await parked.file();
  const page = await Visitor.at(parked).open("/tasks/1");
  await issue.comment("Once is enough.", { by: "maintainer" });
  const again = await page.send({ text: "Once is enough." });
  expect(again.text("#problem")).toContain("already arrived");
  expect(saidBy(issue, "maintainer")).toHaveLength(1);
  await again.send({ text: "Once is enough." });
  expect(saidBy(issue, "maintainer")).toHaveLength(2);
});

test("a verdict is not posted for a commit that the page did not show", async ({ parked }) => {
  const issue = await parked.issueAt("code-reviewing");
  const stale = await Visitor.at(parked).open("/tasks/1");
  await issue.submit();
  expect((await stale.send({ say: "/review pass" })).text("#problem")).toContain("Something newer");
  expect(issue.status).toBe("code-reviewing");
});

test("buttons take their arguments from the box, and post the markers that are awaited", async ({
  parked,
}) => {
  parked.configure({ roles: { gate: "manual" } });
  const issue = await parked.file(
    specBlock({ variants: { small: { gpu_hours: 1 }, big: { gpu_hours: 90 } } }),
  );
  let page = await Visitor.at(parked).open("/tasks/1");
  expect(page.buttons().slice(0, 3)).toEqual(["gate RUN", "gate MODIFY", "gate SKIP"]);
  page = await page.send({ say: "gate RUN", text: "Worth it." });
  expect(page.buttons().slice(0, 2)).toEqual(["approve small", "approve-large big"]);
  page = await page.send({ say: "approve small" });
  expect(issue.status).toBe("running");

  expect((await page.send({ say: "extend" })).text("#problem")).toContain("Write that first");
  expect((await page.send({ say: "extend", text: "a lot" })).text("#problem")).toContain("would not read");
  expect((await page.send({ say: "promote" })).text("#problem")).toContain("no longer applies");
  expect((await page.send({ text: " " })).text("#problem")).toContain("Write something");
  expect((await page.send({ text: "x".repeat(70_000) })).text("#problem")).toContain("70,000");
  await Promise.all([1, 2].map(() => page.send({ say: "extend", text: "2" })));
  expect(saidBy(issue, "maintainer").slice(1)).toEqual(["approve small", "extend 2"]);
});

test("the buttons come in the card's order, so the one that is urged is the card's first", async ({
  parked,
}) => {
  const issue = await parked.approve();
  for (const [kind, attributes] of [["launch"], ["results"], ["upload-verification", "verdict=FAIL"]])
    await issue.jobSays(kind, attributes);
  await issue.endRun("failure");
  const page = await Visitor.at(parked).open("/tasks/1");
  expect(page.buttons().slice(0, 3)).toEqual(["retry", "/ready", "archive"]);
  expect(page.text("#buttons .first")).toBe("retry [all]");
});

test("follow-ups are filed with a click, all at once or one by one", async ({ parked }) => {
  const issue = await parked.approve();
  await issue.finishJob();
  await issue.comment("promote");
  await issue.comment(marker("follow-ups", "### 1. Again\n\n### 2. Wider\n\n### 3. Deeper"));
  const creating = (page) => page.buttons().filter((words) => words.startsWith("create"));
  const page = await Visitor.at(parked).open("/tasks/1");
  expect(creating(page)).toEqual(["create 1,2,3", "create 1", "create 2", "create 3"]);
  const after = await page.send({ say: "create 2" });
  expect([creating(after)[0], parked.issue(2).row.title]).toEqual(["create 1,3", "Wider"]);
});

test("when GitHub refuses or is away, the text is kept and the pages stay", async ({ parked }) => {
  const issue = await parked.file();
  const visitor = Visitor.at(parked);
  const [task, form] = [await visitor.open("/tasks/1"), await visitor.open("/new")];
  parked.local.api.intercept = async (call, next) =>
    call.req.method === "POST" && call.req.path.includes("/issues")
      ? call.json({ message: "Locked" }, 403)
      : next();
  const text = "</textarea><b>An hour's thinking";
  const refused = await task.send({ text });
  expect([refused.status, refused.text("#problem")]).toEqual([502, expect.stringContaining("Locked")]);
  expect(refused.source).toContain("&lt;/textarea&gt;&lt;b&gt;An hour&#39;s thinking</textarea>");
  const unfiled = await form.send({ title: "Mine", type: "infra", text: "Kept too" });
  expect([unfiled.status, unfiled.text("#issue-text")]).toEqual([502, "Kept too"]);

  await issue.update({ title: "Renamed" });
  parked.local.api.intercept = async (call) => call.json({ message: "Bad credentials" }, 401);
  const list = await visitor.open("/");
  expect([list.text("#caveat"), list.text("#t1")]).toEqual([
    expect.stringContaining("Bad credentials"),
    expect.stringContaining("#1"),
  ]);
});
