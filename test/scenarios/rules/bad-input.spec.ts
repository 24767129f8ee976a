import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../../support/lab.ts";
import { marker, specBlock } from "../../support/texts.ts";

const fenced = (yaml) => `Intro.\n\n\`\`\`yaml epm\n${yaml}\n\`\`\``;
const range = (length) => Array.from({ length }, (_, index) => index);
const bomb = range(9).map((level) => `l${level + 1}: &l${level + 1} [${Array(9).fill(`*l${level}`)}]`);

test.for([
  [
    "broken YAML",
    fenced("gpu_hours: 1\nsteps: { run: a\ncells: [}"),
    /Line 6 .*not valid YAML.*close every bracket/,
  ],
  [
    "an alias bomb",
    fenced(["l0: &l0 [x]", ...bomb].join("\n")),
    /Line 5 .*aliases expand.*Write the values out/,
  ],
  [
    "an unknown key",
    fenced("gpu_hours: 1\nsteps: { run: a }\ndeliver: [x]"),
    /Line 6 .*`deliver`: Unknown key. Did you mean `delivers`/,
  ],
  [
    "an unknown pool",
    fenced("gpu_hours: 1\nrunner: tpu\nsteps: { run: a }"),
    /Line 5 .*no pool named `tpu`. Use `h100`/,
  ],
  [
    "too many cells",
    specBlock({ cells: { a: range(101), b: range(100) } }),
    /`cells`.*10,100 cells.*List fewer values/,
  ],
  ["64 KB of brackets in a block", fenced("[".repeat(64_000)), /Line 4 .*(too large|nest)/i],
  ["64 KB of brackets as front matter", `---\n${"[".repeat(64_000)}\n---`, /Line 2 .*(too large|nest)/i],
])(
  "%s gets a reply with the place and the fix, and an edit recovers",
  async ([, body, reply], { parked }) => {
    const issue = await parked.file(body, { by: "stranger" });
    expect(issue.reply).toMatch(reply);
    await issue.comment("approve");
    expect([issue.status, issue.runs.length]).toEqual(["proposed", 0]);
    expect(parked.world.issues.get(1).body).toBe(body);
    await issue.update({ body: specBlock() });
    expect(issue.status).toBe("plan-pending");
  },
);

test("script front matter is never evaluated", async ({ parked }) => {
  const proof = join(parked.folder, "evaluated");
  const issue = await parked.file(`---js\n({ gpu_hours: require("fs").writeFileSync("${proof}", "") })\n---`);
  expect(issue.reply).toMatch(/Line 1 .*---js.*plain `---`/);
  expect(existsSync(proof)).toBe(false);
});

test("a spec broken by an edit withdraws its plan", async ({ parked }) => {
  const issue = await parked.file();
  await issue.update({ body: specBlock({ gpu_hours: "lots" }) });
  expect(issue.reply).toContain("`gpu_hours`");
  await issue.comment("approve");
  expect([issue.status, issue.runs.length]).toEqual(["planning", 0]);
});

test("a written plan with a bad spec can be fixed in place", async ({ parked }) => {
  const issue = await parked.file("Try it.");
  const plan = await issue.comment(marker("plan", fenced("gpu_hours: 1")));
  expect(issue.reply).toMatch(/Line 5 of the plan.*`steps`: A value is missing/);
  await issue.editComment(plan, marker("plan", specBlock()));
  expect(issue.status).toBe("plan-pending");
});

test("an invalid config stops dispatching, loses no verdict, and is named on the card", async ({
  parked,
}) => {
  const reviewed = await parked.issueAt("code-reviewing");
  const planned = await parked.file();
  parked.configure("caps:\n  plan: 3\n  code_review: 4\n");
  await planned.comment("approve");
  await reviewed.comment(marker("code-review", "Verdict: PASS"));
  const fresh = await parked.file();
  for (const issue of [planned, reviewed, fresh])
    expect(issue.card).toMatch(/Line 3 of `.github\/epm.yml`.*Did you mean `code-review`/);
  expect(parked.world.runs.all()).toEqual([]);

  parked.configure({});
  await parked.sweep();
  expect([planned.status, fresh.status, reviewed.runs.length]).toEqual(["plan-pending", "plan-pending", 1]);
});

test("the largest allowed spec still gets its plan and its job", async ({ parked }) => {
  const noise = Buffer.from(range(10_000).map((index) => Math.sin(index) * 1e9)).toString("base64");
  const issue = await parked.file(
    specBlock({ steps: { run: `echo ${noise}` }, cells: { a: range(50), b: range(50) } }),
  );
  await issue.comment("approve");
  await issue.comment(marker("plan", specBlock({ steps: { run: `echo ${[...noise].reverse().join("")}` } })));
  expect(issue.reply).toContain("takes effect when");
  expect(Math.max(...issue.comments.map(({ body }) => Buffer.byteLength(body)))).toBeLessThan(60_000);
});

test("a config that breaks and is put back between two sweeps leaves no stale card", async ({ parked }) => {
  const issue = await parked.file();
  await parked.sweep();
  parked.configure("caps: nonsense");
  await issue.comment("/status");
  parked.pass(1);
  await issue.label("prio:high");
  expect(issue.card).toContain("fixes `.github/epm.yml`");
  parked.configure({});
  await parked.sweep();
  expect(issue.card).toContain("`approve`");
});
