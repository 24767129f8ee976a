import { expect } from "vitest";
import { test } from "../support/lab.ts";
import { specBlock } from "../support/texts.ts";
import { Visitor } from "./visitor.ts";

const SPEC = "gpu_hours: 1\nref: main\nsteps: { run: echo }";
const NEW = SPEC.replace("1", "2");

test("only the spec is replaced, wherever it stands", async ({ parked }) => {
  for (const around of [
    (spec) => `Above.\n\n\`\`\`yaml epm\n${spec}\n\`\`\`\n\nBelow.`,
    (spec) => `---\n${spec}\n---\nBelow.`,
    (spec) => `### Run spec\n\n\`\`\`yaml\n${spec}\n\`\`\`\n\n### Parent\n\n_No response_`,
  ]) {
    const issue = await parked.file(around(SPEC).replaceAll("\n", "\r\n"));
    const page = await Visitor.at(parked).open(`/tasks/${issue.number}/edit`);
    expect((await page.send({ text: `${NEW}\nsetp: x` })).texts("#findings b")).toEqual(["Line 4"]);
    await page.send({ text: NEW });
    expect(issue.row.body).toBe(around(NEW));
  }
});

test("a spec is added to an issue without one, and one that is not marked as a spec is edited with its text", async ({
  parked,
}) => {
  const bare = await parked.file("Only words.");
  await (await Visitor.at(parked).open("/tasks/1/edit")).send({ text: SPEC });
  expect(bare.status).toBe("plan-pending");
  const fenced = await (await Visitor.at(parked).open("/tasks/1/edit")).send({ text: `${NEW}\n\`\`\`` });
  expect([fenced.status, fenced.text("#findings li")]).toEqual([
    422,
    expect.stringMatching(/^Line 4 This would end/),
  ]);

  await parked.file(`Words.\n\n\`\`\`yaml\n${SPEC}\n\`\`\``);
  const page = await Visitor.at(parked).open("/tasks/2/edit");
  expect([page.text("h1"), page.texts("#findings b")]).toEqual([
    "Edit the text",
    [expect.stringMatching(/^Line [34]$/)],
  ]);
});

test("a new issue's spec is checked before it is filed", async ({ parked }) => {
  const form = await Visitor.at(parked).open("/new");
  const page = await form.send({
    title: "Mine",
    type: "experiment",
    text: "One.\n\nTwo.",
    spec: `${SPEC}\nrunner: nowhere`,
  });
  expect([page.status, page.text("#findings li"), parked.world.issues.all()]).toEqual([
    422,
    expect.stringMatching(/^Line 4 .*no pool named/),
    [],
  ]);
});

test("an edit that lands between the read and the write is put back", async ({ parked }) => {
  const issue = await parked.file();
  const page = await Visitor.at(parked).open("/tasks/1/edit");
  const theirs = specBlock({ gpu_hours: 3 });
  let hasLanded = false;
  parked.local.api.intercept = async (call, next) => {
    if (call.req.method === "PATCH" && !hasLanded) {
      hasLanded = true;
      await issue.update({ body: theirs });
    }
    return next();
  };
  const refused = await page.send({ text: NEW });
  expect([issue.row.body, refused.text("#conflict ins"), refused.text("#spec-text")]).toEqual([
    theirs,
    "+ gpu_hours: 3",
    NEW.replaceAll("\n", " "),
  ]);
});
