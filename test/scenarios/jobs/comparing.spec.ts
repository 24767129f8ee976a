import { expect } from "vitest";
import { epm } from "../../support/cli.ts";
import { test } from "../../support/lab.ts";
import { specBlock, visible } from "../../support/texts.ts";

/** Writes a Lightning-like log, with `adam` ahead by 0.1, and 40 examples of which it gets more right. */
const TRAIN = `import argparse, json, os, pathlib
parser = argparse.ArgumentParser()
parser.add_argument("--method", default="sgd")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()
out, gain = pathlib.Path(os.environ["EPM_OUTPUT_DIR"]), 0.1 * (args.method == "adam")
rows = [f"{step},{SCALE * (0.5 + step / 10 + gain + args.seed / 100):.4f}" for step in (1, 2, 3)]
(out / "metrics.csv").write_text("step,accuracy\\n" + "\\n".join(rows))
(out / "examples.jsonl").write_text("\\n".join(json.dumps({"id": i, "correct": i < 10 + 200 * gain}) for i in range(40)))
with open(os.environ["EPM_PROGRESS"], "a") as progress:
    for step in (1, 2):
        print(json.dumps({"step": step, "total": 2, "grad_norm": 1 / step}), file=progress)
print("wer", 1 - gain)
`;
const commit = (lab, scale) => lab.push("main", { "sweep.py": `SCALE = ${scale}\n${TRAIN}` });
// biome-ignore lint/suspicious/noTemplateCurlyInString: this is bash's.
const steps = { train: 'python3 sweep.py "${EPM_FLAGS[@]}"' };
const compare = { metric: "accuracy", baseline: { method: "sgd" } };
const SPEC = { steps, delivers: undefined, cells: { method: ["sgd", "adam"], seed: [0, 1, 2] }, compare };

async function planAgain(issue, spec) {
  await issue.update({ body: specBlock(spec) });
  await issue.label("status:planning");
  const plan = issue.reply;
  await issue.comment("approve");
  await issue.runsEnded();
  return { plan, results: issue.markers("results").at(-1).body };
}

test("an unchanged script gets its answer, and a later plan keeps only the same code's cells", async ({
  lab,
}) => {
  await commit(lab, 1);
  const issue = await lab.run({ ...SPEC, criteria: { "comparison.better": ">= 1" } });
  expect(issue.status).toBe("awaiting-promotion");
  expect(issue.markers("results")[0].body).toMatch(
    /^## Results\n\n\*\*Answer:\*\* `method=adam` has better `accuracy` than the baseline `method=sgd`: the difference is \+0\.100 [\s\S]*●[\s\S]*line \[0\.71, [\s\S]*`comparison\.better >= 1` \| met/,
  );
  expect(issue.draft.row.title).toBe("`method=adam` beats `method=sgd` on `accuracy` (LOW confidence)");

  const { json } = await epm(lab, ["results", "1", "--json", "--curves"]);
  expect(json.comparison).toMatchObject({ best: { method: "adam" }, postHoc: [] });
  expect(json.cells[0]).toMatchObject({
    ...{ name: "method=sgd,seed=0", state: "finished", metrics: { accuracy: 0.8 } },
    curves: {
      accuracy: { axis: "step", count: 3 },
      grad_norm: {
        points: [
          [1, 1],
          [2, 0.5],
        ],
      },
    },
  });
  const { text: csv } = await epm(lab, ["results", "1", "--csv"]);
  expect(csv).toMatch(
    /^name,stage,commit,state,method,seed,accuracy,step\n"method=sgd,seed=0",,\w{40},finished,sgd,0,0\.8,3\n/,
  );
  const again = await epm(lab, ["compare", "-", "--metric=accuracy", "--baseline=method=sgd", "--json"], {
    input: csv,
  });
  expect(again.json.arms).toEqual(json.comparison.arms);
  expect((await epm(lab, ["compare", "1", "--metric=accuracy", "--goal=min"])).text).toContain("Post hoc");

  await issue.draft.update({
    body: `${issue.draft.row.body}\n\n## Notes\n\nAdam: {{ accuracy method=adam }}.`,
  });
  const more = {
    ...SPEC,
    cells: { ...SPEC.cells, seed: [0, 1, 2, 3] },
    metrics: { best: { accuracy: "min" } },
  };
  const same = await planAgain(issue, more);
  expect(same.plan).toContain("**Cells kept:** 6 of 8 cells");
  expect(same.results).toMatch(
    /Post hoc: this comparison was repeated after adding seeds[\s\S]*\| 0\.715 ± [\s\S]*kept from[\s\S]*its lowest value/,
  );
  expect(visible(issue.draft.row.body)).toContain("Adam: 0.715.");
  expect(issue.replies.map(({ body }) => body).join()).toContain(
    "`{{ accuracy method=adam }}`: `0.910` is now `0.715`",
  );

  await commit(lab, 100);
  const other = await planAgain(issue, SPEC);
  expect(other.plan).toContain("**Cells kept:** none. The earlier cells were made by other code.");
  expect(other.results).toContain("| 91.0 ± 1.0 |");
  expect(other.results).not.toContain("kept");
});

test("one seed is judged example by example, against a baseline in another issue", async ({ lab }) => {
  await commit(lab, 1);
  await lab.run({ steps, delivers: undefined });
  await lab.push("main");
  const issue = await lab.run({
    ...{ steps: undefined, delivers: undefined, metrics: { log: "wer (?<wer>\\S+)" } },
    stages: [
      { name: "sweep", steps, cells: { method: ["adam"] } },
      {
        name: "analysis",
        if: { "comparison.better": ">= 1" },
        steps: { rho: 'printf "layer,rho\\n16,-0.684\\n" > "$EPM_OUTPUT_DIR/stats.csv"' },
      },
      { name: "rescue", if: { "comparison.low": "< 0" }, steps },
    ],
    compare: { metric: "sweep.correct", unit: "id", baseline: { issue: 1 } },
  });
  const { json } = await epm(lab, ["results", String(issue.number), "--json"]);
  expect(json.cells.map(({ state, metrics }) => [state, metrics])).toEqual([
    ["finished", { wer: 0.9, correct: 0.75 }],
    ["finished", {}],
    ["skipped", {}],
  ]);
  expect(json.comparison).toMatchObject({
    test: "bootstrap",
    arms: [{ difference: 0.5, verdict: "better" }, { verdict: "baseline" }],
  });
  expect(json.comparison.notes[0]).toContain("The baseline's code differs");
  expect(issue.markers("results")[0].body).toContain('metrics: "stats.csv"');

  await issue.draft.update({
    body: issue.draft.row.body.replace("**Confidence", "At layer 16, rho is -0.68.\n\n**Confidence"),
  });
  expect(issue.markers("reviewer-verdict").at(-1).body).toMatch(/PASS[\s\S]*0 unconfirmed, 0 contradicted/);
});

test("a run that failed shows its cells so far, and a missing baseline costs no GPU", async ({ lab }) => {
  const run = `[ "$EPM_CELL_ARM" = a ] && echo '{"score": 1, "note": "=1+1"}' > "$EPM_OUTPUT_DIR/results.json"`;
  await lab.run({ cells: { arm: ["a", "b"] }, steps: { run } });
  const { text } = await epm(lab, ["results", "1", "--csv"]);
  expect(text).toMatch(/may change[\s\S]*,finished,a,1,"'=1\+1"\narm=b,,,failed,b,,/);
  const issue = await lab.run({ compare: { metric: "score", baseline: { issue: 1 } } });
  expect(issue.markers("preflight")[0].body).toContain("issue 1, which has no verified results");
});
