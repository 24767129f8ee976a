import { readdirSync, writeFileSync } from "node:fs";
import { expect } from "vitest";
import { epm } from "../../support/cli.ts";
import { withGpus } from "../../support/gpus.ts";
import { test } from "../../support/lab.ts";
import { specBlock, visible, WRITE_RESULT } from "../../support/texts.ts";

const noting = (lab, step) => `echo "${step} $EPM_CELL" >> "${lab.path("ran")}"`;
const countOf = (lab, step) => lab.lines("ran").filter((line) => line.startsWith(`${step} `)).length;
const cellsOf = async (lab, issue) =>
  (await epm(lab, ["results", String(issue.number), "--json"])).json.cells;

async function planAgain(issue, spec) {
  await issue.update({ body: specBlock(spec) });
  await issue.label("status:planning");
  const plan = visible(issue.reply);
  await issue.comment("approve");
  await issue.runsEnded();
  return plan;
}

test("more seeds for one stage cost nothing in a stage that does not read it", async ({ lab }) => {
  const stages = (seeds) => [
    {
      name: "baseline",
      cells: { seed: seeds },
      steps: { run: `${noting(lab, "baseline")}; touch left; ${WRITE_RESULT}` },
    },
    {
      ...{ name: "sweep", reads: [], cells: { lr: [1, 2, 3] } },
      steps: { run: `${noting(lab, "sweep")}; [ ! -e left -a -z "$(ls "$EPM_RUN_DIR")" ]; ${WRITE_RESULT}` },
    },
    {
      name: "report",
      steps: { run: `${noting(lab, "report")}; ls "$EPM_RUN_DIR"/{baseline,sweep}; ${WRITE_RESULT}` },
    },
  ];
  const issue = await lab.run({ steps: undefined, stages: stages([1]) });
  const plan = await planAgain(issue, { steps: undefined, stages: stages([1, 2, 3]) });
  expect(plan).toMatch(
    /Cells kept:\*\* 4 of 7 cells[\s\S]*New: 2 cells of `baseline`, since none has finished[\s\S]*New: 1 cell of `report`, since the stage reads `baseline`[\s\S]*the 3 cells to run should take about/,
  );
  expect(["baseline", "sweep", "report"].map((stage) => countOf(lab, stage))).toEqual([3, 3, 2]);
  expect(issue.markers("results").at(-1).body).toMatch(
    /\*\*Saved:\*\* 4 cells that earlier jobs had finished \(0\.0/,
  );
});

test("a step is done again only when its code has changed, and three like failures start no more cells", async ({
  lab,
}) => {
  withGpus(lab, [{}]);
  const train = (weight) =>
    `${noting(lab, "train")}; cd "$EPM_OUTPUT_DIR"; mkdir saved; echo ${weight} > saved/weight; ln -s saved best; head -c 2000000 /dev/zero > big; cd -; echo 1 > note`;
  const evaluate = (times) =>
    `${noting(lab, "eval")}; [ -s "$EPM_OUTPUT_DIR/big" -a -s note ] && echo "{\\"score\\": $(( ${times} * $(cat "$EPM_OUTPUT_DIR/best/weight") ))}" > "$EPM_OUTPUT_DIR/results.json"`;
  await lab.push("main", { "src/train.sh": train(2) });
  const spec = (seed, run = "bash eval.sh") => ({
    ...{ cells: { seed }, delivers: ["results.json", "big"] },
    steps: { train: { run: "bash src/train.sh", code: ["src"] }, eval: { run, code: ["eval.sh"] } },
  });
  const scores = async () => (await cellsOf(lab, issue)).map(({ metrics }) => metrics.score);
  const ran = () => [countOf(lab, "train"), countOf(lab, "eval")];

  const issue = await lab.run(spec([1, 2, 3, 4, 5]));
  expect(issue.markers("failure")[0].body).toMatch(
    /all failed in the same way, so 2 more were not started[\s\S]*`eval.sh` matches no file/,
  );
  expect(ran()).toEqual([3, 0]);

  await lab.push("main", { "eval.sh": evaluate(10) });
  await issue.comment("/ready");
  if (issue.status === "code-reviewing") await issue.comment("/review pass");
  await issue.runsEnded();
  expect([ran(), await scores()]).toEqual([[5, 5], Array(5).fill(20)]);
  expect(issue.markers("results")[0].body).toMatch(
    /Saved:\*\* the step `train` of 3 cells, which an earlier job had done at/,
  );

  expect(issue.markers("results")[0].body).not.toContain("may have resumed");

  // The large file is only in the store by now.
  await lab.push("main", { "eval.sh": evaluate(100) });
  expect(await planAgain(issue, spec([1, 2], "bash ./eval.sh"))).toContain("Cells kept");
  expect([ran(), await scores()]).toEqual([
    [5, 7],
    [200, 200],
  ]);

  await lab.push("main", { "README.md": "Words." });
  expect(await planAgain(issue, spec([1, 2, 3], "bash ./eval.sh"))).toContain(
    "2 cells finished at another commit",
  );
  expect([ran(), await scores()]).toEqual([
    [5, 8],
    [200, 200, 200],
  ]);
  expect(issue.markers("results").at(-1).body).not.toContain("before a fix");

  // The very same spec again, and the fix is in one step's code.
  await lab.push("main", { "eval.sh": evaluate(7) });
  await planAgain(issue, spec([1, 2, 3], "bash ./eval.sh"));
  expect([ran(), await scores()]).toEqual([
    [5, 11],
    [14, 14, 14],
  ]);

  await lab.push("main", { "src/train.sh": train(3) });
  await planAgain(issue, spec([1], "bash ./eval.sh"));
  expect([ran(), await scores()]).toEqual([[6, 12], [21]]);
});

test("a clean-up that runs again takes the later steps with it, and errors that name the cell are alike", async ({
  lab,
}) => {
  withGpus(lab, [{}]);
  const steps = {
    clean: 'rm -f "$EPM_OUTPUT_DIR"/*',
    train: `${noting(lab, "train")}; echo 2 > "$EPM_OUTPUT_DIR/weight"`,
    eval: [
      `[ -e "${lab.path("data")}.ready" ] || { echo "Error: no data for $EPM_CELL_ARM in $EPM_OUTPUT_DIR"; exit 1; }`,
      'echo "{\\"score\\": $(cat "$EPM_OUTPUT_DIR/weight" || echo 0)}" > "$EPM_OUTPUT_DIR/results.json"',
    ].join("\n"),
  };
  const issue = await lab.run({ cells: { arm: ["sgd", "adam", "lion", "muon"] }, steps });
  expect(issue.markers("failure")[0].body).toContain("so 1 more was not started");
  lab.write("data.ready");
  await issue.comment("retry");
  await issue.runsEnded();
  expect((await cellsOf(lab, issue)).map(({ metrics }) => metrics.score)).toEqual([2, 2, 2, 2]);
});

test("a stage runs again when the one that fills the checkout for it has changed", async ({ lab }) => {
  await lab.push("main", {
    "prepare.sh": "echo 1 > data",
    "train.sh": 'echo "{\\"score\\": $(cat data)}"',
    data: "0",
  });
  const spec = (seed) => ({
    steps: undefined,
    stages: [
      { name: "prepare", steps: { run: { run: `bash prepare.sh; ${WRITE_RESULT}`, code: ["prepare.sh"] } } },
      {
        name: "train",
        cells: { seed },
        steps: { run: { run: 'bash train.sh > "$EPM_OUTPUT_DIR/results.json"', code: ["train.sh"] } },
      },
    ],
  });
  const issue = await lab.run(spec([1]));
  await lab.push("main", { "prepare.sh": "echo 2 > data" });
  await planAgain(issue, spec([1]));
  expect((await cellsOf(lab, issue))[1].metrics.score).toBe(2);
  await planAgain(issue, spec([1, 2]));
  expect(issue.markers("results").at(-1).body).toContain(
    "`prepare` did not have to run, so `train` did not find",
  );
});

test("a fix after a missed `require` redoes only its step, and several machines count what they kept", async ({
  lab,
}) => {
  const evaluate = (score) => `echo '{"score": ${score}}' > "$EPM_OUTPUT_DIR/results.json"`;
  await lab.push("main", { "train.sh": noting(lab, "train"), "eval.sh": evaluate(0) });
  const spec = (seed) => ({
    ...{ cells: { seed }, machines: 2, require: { score: "> 0" } },
    steps: {
      train: { run: "bash train.sh", code: ["train.sh"] },
      eval: { run: "bash eval.sh", code: ["eval.sh"] },
    },
  });
  const issue = await lab.run(spec([1, 2]));
  await lab.push("main", { "eval.sh": evaluate(1) });
  await issue.label("status:implementing");
  await issue.comment("/ready");
  if (issue.status === "code-reviewing") await issue.comment("/review pass");
  await issue.runsEnded();
  expect([countOf(lab, "train"), (await cellsOf(lab, issue)).map(({ metrics }) => metrics.score)]).toEqual([
    2,
    [1, 1],
  ]);
  await planAgain(issue, spec([1, 2, 3]));
  expect(issue.markers("results").at(-1).body).toContain("**Saved:** 2 cells that earlier jobs had finished");
});

test("a follow-up reuses its parent's cells while they verify, and a later issue finds them in it", async ({
  lab,
}) => {
  const spec = (seed, more) => ({
    cells: { seed },
    steps: { run: `${noting(lab, "train")}; ${WRITE_RESULT}` },
    ...more,
  });
  const parent = await lab.run(spec([1, 2]));
  const child = await lab.file(`Parent: #${parent.number}\n\n${specBlock(spec([1, 2, 3]))}`);
  expect(child.markers("plan")[0].body).toContain(`2 cells will be reused from #${parent.number}.`);
  await child.comment("approve");
  await child.runsEnded();
  expect(countOf(lab, "train")).toBe(3);
  expect((await cellsOf(lab, child)).map(({ reusedFrom }) => reusedFrom)).toEqual([
    parent.number,
    parent.number,
    undefined,
  ]);
  expect(child.markers("results")[0].body).toContain(`\`seed=1\` (reused from #${parent.number})`);

  const reader = await lab.run({
    needs: [`epm://${child.number}`],
    steps: { run: `[ "$(ls "$EPM_INPUT_DIR"/${child.number}/main | wc -l)" = 3 ]; ${WRITE_RESULT}` },
  });
  expect(reader.markers("results")).toHaveLength(1);

  const stored = new RegExp(`issue-${parent.number}/[^/]+/seed=1-\\w+/results.json$`);
  const file = readdirSync(lab.folder, { recursive: true }).find((path) => stored.test(path));
  writeFileSync(lab.path(file), '{"score": 0.9}');
  const named = await lab.run(spec([1, 2, 3], { reuse: [child.number] }));
  expect((await cellsOf(lab, named)).map(({ reusedFrom }) => reusedFrom)).toEqual([
    undefined,
    parent.number,
    child.number,
  ]);
  expect(countOf(lab, "train")).toBe(4);
});

test("a follow-up takes its parent's training, as it was before the evaluation added to its files", async ({
  lab,
}) => {
  const evaluate = (name) => `echo '${name},1' >> "$EPM_OUTPUT_DIR/scores"`;
  const count = 'echo "{\\"lines\\": $(wc -l < "$EPM_OUTPUT_DIR/scores")}" > "$EPM_OUTPUT_DIR/results.json"';
  const spec = (name) => ({
    steps: { train: `${noting(lab, "train")}; ${evaluate("loss")}`, eval: `${evaluate(name)}; ${count}` },
  });
  const parent = await lab.run(spec("accuracy"));
  const child = await lab.run({ ...spec("recall"), reuse: [parent.number] });
  expect([countOf(lab, "train"), (await cellsOf(lab, child))[0].metrics]).toEqual([1, { lines: 2 }]);
  expect(child.markers("results")[0].body).toContain(`\`train\` of 1 cell, which #${parent.number} had done`);
});

test("cells share a GPU and its hours, and one that runs out of memory gets it alone", async ({ lab }) => {
  withGpus(lab, [{}]);
  const run = [
    `mkdir -p "${lab.path("up")}"; cd "${lab.path("up")}"; touch $EPM_CELL_N; trap "rm $EPM_CELL_N" EXIT; sleep 1.5`,
    `echo "$EPM_CELL_N beside $(ls | wc -l) on $CUDA_VISIBLE_DEVICES" >> "${lab.path("ran")}"`,
    'if [ $EPM_CELL_N = 1 -a $(ls | wc -l) -gt 1 ]; then echo "torch.OutOfMemoryError: CUDA out of memory"; exit 1; fi',
    `sleep 0.5; ${WRITE_RESULT}`,
  ].join("\n");
  const issue = await lab.run({ cells: { n: [1, 2, 3] }, cells_per_gpu: 3, steps: { run } });
  expect(lab.lines("ran").filter((line) => line.startsWith("1 "))).toEqual([
    "1 beside 3 on 0",
    "1 beside 1 on 0",
  ]);
  const [alone, ...sharing] = (await cellsOf(lab, issue)).map(({ gpuSeconds }) => gpuSeconds);
  expect(Math.max(...sharing)).toBeLessThan(alone * 0.8);
  expect(issue.markers("failure")).toEqual([]);
  expect(issue.markers("results")[0].body).toContain("run again with fewer neighbours: `n=1`");
});
