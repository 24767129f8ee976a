import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { git } from "../../../src/local/git-folder.ts";
import { readExport } from "../../../src/replay/export.ts";
import { replay } from "../../../src/replay/replay.ts";
import { cast, fails, PASSES, says } from "../../support/agents.ts";
import { test } from "../../support/lab.ts";
import { specBlock } from "../../support/texts.ts";

vi.setConfig({ testTimeout: 240_000 });

// Every agent here is a real child process, started by the built action.

const HANGS = 'sleep 600 & echo $! >> "$NOTES/pids"; wait';
const isAlive = (pid) =>
  existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));

test("agents in every role take an idea to a published result and its follow-ups", async ({ lab }) => {
  const score = { score: 4, reason: "Cheap." };
  const scores = {
    information_value: score,
    de_risking: score,
    strategic_fit: score,
    feedback_speed: score,
    opportunity_cost: score,
  };
  const spec = "gpu_hours: 0.1\nsteps: { run: sh measure.sh }\ndelivers: [results.json, plot.svg]";
  const script = `echo '{"score": 0.75}' > "$EPM_OUTPUT_DIR/results.json"; echo '<svg/>' > "$EPM_OUTPUT_DIR/plot.svg"`;
  const body = (score) =>
    `## TL;DR\n### Background\nWhy.\n### Methodology\nHow.\n### Results\n![Plot](FIGURE)\n\n**Main takeaways:**\n\n- The score is ${score}.\n\n**Confidence: LOW** because of one seed.\n### Next steps\nMore.\n## Source issues\n#1\n## Setup\nOne cell.\n## Sample outputs\nNone.\n## Headline numbers\nAbove.\n## Artifacts\nLinked.`;
  const writesUp = (score) =>
    `cat .epm-brief/results/results.json > "$NOTES/results"; url=$(grep -o 'http[^ )]*plot.svg?raw=true' "$PROMPT" | head -1)\n(${says({ title: "It scores", confidence: "LOW", body: body(score) })}\n) | sed "s|FIGURE|$url|"`;
  const agents = cast(lab, {
    clarify: [
      says({ verdict: "BLOCKING", questions: [{ question: "Which model?" }] }),
      says("Verdict: CLEAR"),
    ],
    gate: says({ verdict: "RUN", scores }),
    plan: says({ plan: "Goal: measure the score.", spec }),
    consistency: PASSES,
    "lit-review": PASSES,
    "experiment-implementation": `cat > measure.sh <<'SCRIPT'\n${script}\nSCRIPT\n${says({ subject: "Measure", done: "Wrote it.", verify: "Run it." })}`,
    "code-review": PASSES,
    interpretation: [writesUp("0.57"), writesUp("0.75")],
    "interp-critique": PASSES,
    "reviewer-verdict": `if grep -q number-unsupported <(sed -n '/^# Brief/,$p' "$PROMPT"); then\n${fails("wrong-score")}\nelse\n${PASSES}\nfi`,
    "follow-ups": says({
      proposals: [{ title: "More seeds", body: "Try three.", gpu_hours: 1, information: 4 }],
    }),
  });
  const issue = await lab.file("What does it score?");
  await issue.runsEnded();
  expect([issue.status, issue.markers("clarify")[0].body]).toEqual([
    "proposed",
    expect.stringContaining("Which model?"),
  ]);

  await issue.comment("The small one.");
  await issue.runsEnded();
  expect(issue.status).toBe("plan-pending");
  expect(agents.prompts("plan")[0]).toMatch(/What does it score\?[\s\S]*Which model\?[\s\S]*The small one\./);

  await issue.comment("approve");
  await issue.runsEnded();
  expect(issue.status).toBe("awaiting-promotion");
  expect(await git(lab.local.repoFolder, "log", "--format=%s", "--name-only", "main..issue-1")).toBe(
    "Measure\n\nmeasure.sh",
  );
  expect(issue.card).toMatch(/Pull request \| #\d/);
  expect(agents.prompts("code-review")[0]).toMatch(/Goal: measure[\s\S]*Wrote it\.[\s\S]*\+echo '\{"score"/);
  expect(agents.note("results")).toContain("0.75");
  expect(agents.prompts("interpretation")[1]).toContain("wrong-score");
  expect(issue.draft.row).toMatchObject({
    title: "It scores (LOW confidence)",
    body: expect.stringMatching(/!\[Plot\]\(http.*[\s\S]*is 0\.75/),
  });
  expect(issue.markers("reviewer-verdict").at(-1).attributes.verdict).toBe("PASS");
  expect(agents.prompts("reviewer-verdict")[1]).toContain("The mechanical check found nothing.");

  await issue.comment("promote");
  await issue.runsEnded();
  expect(issue.card).toContain("`create 1`");
  expect(issue.card).toMatch(/Agents \| \\\$0\.00 of \\\$50\.00 .* in 15 calls/);
  expect(issue.markers("agent-failure")).toEqual([]);

  const comments = issue.comments.map(({ actor, body }) => ({ author: { login: actor }, body }));
  const audit = replay(readExport(JSON.stringify({ ...issue.row, author: null, comments })));
  expect(audit).toMatchObject({ status: "done-experiment", findings: [] });
});

test("an agent that hangs is killed at its time limit, and `retry` asks it again", async ({ lab }) => {
  const agents = cast(
    lab,
    { gate: [HANGS, says("Verdict: RUN")] },
    { budget: { agent_call: { minutes: 0.05 } } },
  );
  const issue = await lab.file();
  await issue.runsEnded();
  expect([issue.status, issue.card]).toEqual(["blocked", expect.stringContaining("reached its time limit")]);
  expect(isAlive(agents.note("pids").trim())).toBe(false);

  await issue.comment("retry");
  await issue.runsEnded();
  expect(issue.status).toBe("plan-pending");
});

test("a new submission cancels the review of the old one, and so does `abort`", async ({ lab }) => {
  const agents = cast(lab, { "code-review": HANGS });
  const pids = () => (existsSync(join(agents.folder, "pids")) ? agents.note("pids").trim().split("\n") : []);
  const issue = await lab.issueAt("implementing");
  await issue.submit();
  await issue.until(() => pids().length === 1);
  const commit = await issue.submit();
  await issue.until(() => pids().length === 2);
  expect(agents.prompts("code-review")[1]).toContain(commit);

  await issue.comment("abort");
  await issue.runsEnded();
  expect(issue.runs.map(({ conclusion }) => conclusion)).toEqual(["cancelled", "cancelled"]);
  expect(pids().filter(isAlive)).toEqual([]);
  expect(issue.card).toMatch(/stopped at `code-reviewing`[\s\S]*in 2 calls/);
});

test("a run of the default branch that fails is fixed on the issue's branch, from its traceback", async ({
  lab,
}) => {
  const main = await lab.push("main", { "run.py": "raise KeyError('no such column')\n" });
  const fix = `echo 'import os; open(os.environ["EPM_OUTPUT_DIR"] + "/results.json", "w").write("{}")' > run.py`;
  const agents = cast(lab, {
    "experiment-implementation": `${fix}\n${says("Fixed.")}`,
    "code-review": PASSES,
  });
  const issue = await lab.file(specBlock({ steps: { run: "python3 run.py" } }));
  await issue.comment("approve");
  await issue.runsEnded();
  expect(agents.prompts("experiment-implementation")[0]).toContain("no such column");
  expect([issue.status, await git(lab.local.repoFolder, "rev-parse", "main", "issue-1^")]).toEqual([
    "interpreting",
    `${main}\n${main}`,
  ]);
});

test("spend shows on the card, a call gets no more than is left, and then the issue blocks", async ({
  lab,
}) => {
  const spends = (usd, answer) =>
    `echo "$EPM_BUDGET_USD" >> "$NOTES/limits"; echo ${usd} > "$EPM_COST_FILE"\n${says(answer)}`;
  const scripts = {
    clarify: spends(2, "Verdict: CLEAR"),
    gate: spends(1, "Verdict: RUN"),
    plan: spends(0.25, "Goal: a plan."),
  };
  const agents = cast(lab, scripts, { budget: { agent_call: { usd: 2.5 }, agent_issue: { usd: 3 } } });
  const issue = await lab.file();
  await issue.runsEnded();
  expect([issue.status, issue.card]).toEqual(["blocked", expect.stringContaining("\\$3.00 of \\$3.00")]);

  await issue.comment("retry");
  await issue.runsEnded();
  expect([issue.status, agents.note("limits")]).toEqual(["plan-pending", "2.5\n1\n2.5\n"]);
  expect(issue.card).toContain("\\$3.25 of \\$3.00");
});

test("agents do not queue behind training", async ({ lab }) => {
  cast(lab, { "code-review": PASSES });
  const busy = [];
  for (let count = 0; count < 8; count++) {
    busy.push(await lab.file(specBlock({ gpus_per_cell: 0, steps: { run: "sleep 600" } })));
    await busy.at(-1).comment("approve");
  }
  const issue = await lab.file(specBlock({ ref: undefined }), { labels: ["type:infra"] });
  await issue.comment("approve");
  await issue.submit();
  await issue.until(() => issue.status === "testing");
  expect(busy.map(({ status }) => status)).toEqual(Array(8).fill("running"));
  for (const other of busy) await other.comment("abort");
  await issue.runsEnded();
});
