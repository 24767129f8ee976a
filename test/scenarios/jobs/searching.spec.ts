import { expect } from "vitest";
import { epm } from "../../support/cli.ts";
import { withGpus } from "../../support/gpus.ts";
import { test } from "../../support/lab.ts";
import { specBlock, visible } from "../../support/texts.ts";

/** Knows nothing of epm. It is best at a rate of 0.001, and diverges above 0.05. */
const TRAIN = `import argparse, math, pathlib, sys, time
parser = argparse.ArgumentParser()
for name in ("--lr", "--seed", "--pause"):
    parser.add_argument(name, type=float, default=0)
parser.add_argument("--out", type=pathlib.Path)
args = parser.parse_args()
with open(args.out / "history.csv", "w") as history:
    print("step,val_loss", file=history)
    for step in range(1, 11):
        loss = math.nan if args.lr > 0.05 else abs(math.log10(args.lr) + 3) + 1 / step + args.seed / 1000
        print(f"{step},{loss}", file=history, flush=True)
        print(f"step {step}: {loss}", flush=True)
        time.sleep(args.pause)
`;
// biome-ignore lint/suspicious/noTemplateCurlyInString: this is bash's.
const FLAGS = '"${EPM_FLAGS[@]}"';
const train = (lab, pause) =>
  `echo "$EPM_STAGE $EPM_CELL" >> "${lab.path("ran")}"; exec python3 -S search.py --out "$EPM_OUTPUT_DIR" --pause ${pause} ${FLAGS}`;
const LOSS = { metric: "val_loss", goal: "min" };
const resultsOf = async (lab) => (await epm(lab, ["results", "1", "--json", "--curves"])).json;

test("a search prunes, confirms its best beside a baseline, and more samples cost only the new ones", async ({
  lab,
}) => {
  withGpus(lab, [{}, {}]);
  await lab.push("main", { "search.py": TRAIN });
  const spec = (samples) => ({
    ...{ steps: undefined, delivers: ["history.csv"], metrics: "history.csv" },
    stages: [
      {
        name: "search",
        cells: { lr: { log: ["1e-6", "1e-1"] } },
        samples,
        prune: LOSS,
        steps: { train: train(lab, 0.15) },
      },
      {
        ...{ name: "confirm", reads: [], cells: { seed: [11, 12, 13] }, steps: { train: train(lab, 0) } },
        from: { stage: "search", best: 2, ...LOSS, also: [{ lr: "3e-5" }] },
      },
    ],
    compare: { ...LOSS, baseline: { lr: "3e-5" } },
  });
  const issue = await lab.run(spec(16));
  expect(issue.markers("plan")[0].body).toMatch(
    /Pruning in `search`[\s\S]*and 1 listed arm: at most 9 cells/,
  );
  expect(issue.status).toBe("awaiting-promotion");
  const { cells, comparison } = await resultsOf(lab);
  const searched = cells.filter(({ stage }) => stage === "search");
  const pruned = searched.filter(({ state }) => state === "pruned");
  const distance = ({ parameters }) => Math.abs(Math.log10(parameters.lr) + 3);
  const best = searched.toSorted((a, b) => distance(a) - distance(b)).map(({ parameters }) => parameters.lr);
  expect(pruned.length).toBeGreaterThan(5);
  for (const cell of pruned)
    expect(cell).toMatchObject({ metrics: {}, pruned: { metric: "val_loss", step: expect.any(Number) } });
  expect(pruned.find(({ parameters }) => parameters.lr > 0.05).pruned.value).toBe("NaN");
  expect(pruned.some(({ curves }) => curves.val_loss)).toBe(true);
  const confirmed = cells.filter(({ stage }) => stage === "confirm");
  expect(confirmed.map(({ name }) => name)).toHaveLength(9);
  expect(confirmed[0].name).toBe(`confirm/lr=${best[0]},seed=11`);
  expect(comparison).toMatchObject({ stage: "confirm", best: { lr: best[0] } });
  const shown = visible(issue.markers("results")[0].body);
  expect(shown).toMatch(
    /Saved:\*\* \d+ cells pruned \(an estimated [\s\S]*\*\*PRUNED\*\* \| `val_loss` was [\d.]+ at step \d/,
  );
  expect(shown).not.toContain("lost seeds");
  const asked = (await epm(lab, ["compare", "1", "--metric", "val_loss", "--goal", "min", "--json"])).json;
  expect(asked.arms.map(({ parameters }) => parameters.stage)).toEqual(Array(3).fill("confirm"));

  expect(issue.draft.row.body).not.toContain("earlier plans");
  await issue.update({ body: specBlock(spec(18)) });
  await issue.label("status:planning");
  expect(issue.reply).toMatch(
    /Cells kept:\*\* 19 of 27 cells[\s\S]*New: 6 cells of `confirm`, since the winners/,
  );
  await issue.comment("approve");
  await issue.runsEnded();
  expect(lab.lines("ran").filter((line) => line.startsWith("search"))).toHaveLength(18);
  expect(new Set(lab.lines("ran")).size).toBe(lab.lines("ran").length);
  expect(issue.markers("results")).toHaveLength(2);
  expect(issue.draft.row.body).toContain("That leaves out what its earlier plans used");

  // As another issue's baseline, a winner has the values that confirmed it.
  const later = await lab.run({
    ...{ cells: { lr: "0.01", seed: [11, 12] }, delivers: undefined, metrics: "history.csv" },
    ...{ steps: { train: train(lab, 0) }, compare: { ...LOSS, baseline: { issue: 1, lr: best[0] } } },
  });
  const { arms } = (await epm(lab, ["results", String(later.number), "--json"])).json.comparison;
  expect(arms.map(({ n }) => n)).toEqual([3, 2]);
});

test("a fix of a later step trains no cell of a search again, pruned or not", async ({ lab }) => {
  await lab.push("main", { "search.py": TRAIN });
  const issue = await lab.run({
    ...{ cells: { lr: ["0.001", "0.1"] }, prune: LOSS, delivers: undefined, metrics: "history.csv" },
    steps: {
      train: { run: train(lab, 0), code: ["search.py"] },
      eval: { run: "bash eval.sh", code: ["eval.sh"] },
    },
  });
  await lab.push("main", { "eval.sh": "true" });
  await issue.comment("/ready");
  if (issue.status === "code-reviewing") await issue.comment("/review pass");
  await issue.runsEnded();
  expect(lab.lines("ran")).toHaveLength(2);
  const { body } = issue.markers("results")[0];
  expect(body).toContain("1 cell was pruned. 1 of 1 other cell finished");
  expect(body).not.toContain("never reported");
  expect(issue.markers("progress").at(-1).body).toContain("2 of 2 cells done, 1 of them pruned");
  expect((await epm(lab, ["results", "1"])).text).toMatch(/pruned at step \d+ \(val_loss NaN\)/);
});

test("each machine prunes by what the steps print, and a winner that fails is dropped by its name", async ({
  lab,
}) => {
  await lab.push("main", { "search.py": TRAIN });
  const issue = await lab.run({
    ...{
      steps: undefined,
      delivers: undefined,
      metrics: { log: String.raw`step (?<step>\d+): (?<val_loss>\S+)` },
    },
    stages: [
      {
        ...{ name: "search", machines: 2, cells: { lr: ["0.001", "0.002", "0.1", "0.2"] }, prune: LOSS },
        steps: { train: train(lab, 0.15) },
      },
      {
        ...{ name: "confirm", from: { stage: "search", best: 2, ...LOSS }, cells: { seed: [7] } },
        steps: {
          train: `[ $EPM_CELL_LR = 0.001 ]; ls "$EPM_RUN_DIR/search" > "$EPM_OUTPUT_DIR/seen"; ${train(lab, 0)}`,
        },
      },
    ],
  });
  expect(issue.card).toContain("what failed: `confirm/lr=0.002,seed=7`");
  await issue.comment("/drop confirm/lr=0.002: it fails");
  await issue.runsEnded();
  const { cells } = await resultsOf(lab);
  expect(cells.map(({ state }) => state)).toEqual([
    "finished",
    "finished",
    "pruned",
    "pruned",
    "finished",
    "dropped",
  ]);
  expect(lab.lines("ran")).toHaveLength(5);
});
