import { expect, test } from "vitest";
import { compareCells } from "../../src/protocol/results/compare-cells.ts";
import { reportOn, sweep } from "./report.ts";

const PRUNED = { state: "pruned", commit: null, file: null, reason: "It was hopeless." };
const inStage = (stage, cells) => cells.map((cell) => ({ ...cell, stage }));
/** The first rate finishes, the second is pruned on one seed, and the third on both. */
const SEARCH = sweep([1, 2, 3], [1, 2], (lr, seed) => ({ loss: lr + seed / 10 }), "lr").map((cell, at) =>
  at < 3 ? cell : { ...cell, ...PRUNED },
);

test("a search's winner is in no headline or criterion, and a pruned cell is not missing", () => {
  const confirm = sweep([1, 2], [11, 12], (lr, seed) => ({ loss: 4 - lr + seed / 10 }), "lr");
  const { comment, draft, findings } = reportOn(
    [...inStage("search", SEARCH), ...inStage("confirm", confirm)],
    {
      criteria: { loss: "< 9" },
      more: { from: { confirm: "search" } },
    },
  );
  for (const text of [comment, draft]) {
    expect(text).toMatch(/The lowest mean `loss` is 3.150 ± 0.071 for `stage=confirm,lr=2`/);
    expect(text).toContain("4 of 4 cells");
    expect(text).not.toMatch(/lost seeds|lack of seeds|did not finish/);
  }
  expect(draft).toContain("besides 3 pruned cells");
  expect(draft).toContain("Pruned cells are in no mean");
  expect(findings).toEqual([]);
});

test.each([
  [undefined, ["1", "2"]],
  [{ lr: "3" }, ["1", "2", "3"]],
])("a comparison leaves out a pruned arm, unless it is the baseline %j", (baseline, rates) => {
  const cells = SEARCH.map(({ file, ...cell }) => ({
    state: "finished",
    ...cell,
    metrics: JSON.parse(file ?? "{}"),
  }));
  const { arms, notes } = compareCells(cells, { metric: "loss", goal: "min", baseline });
  expect(arms.map(({ parameters }) => parameters.lr)).toEqual(rates);
  expect(notes.join().includes("since they were pruned: 1 of 3 arms")).toBe(!baseline);
});

test("the draft does not call cells with the same code incomparable, and says which were reused", () => {
  const [first, ...others] = sweep([1, 2], [1, 2], (arm, seed) => ({ loss: arm + seed }));
  const reused = { ...first, commit: "a".repeat(40), kept: true, reusedFrom: 7 };
  const { draft, findings } = reportOn([{ ...reused, sameCode: true }, ...others]);
  expect(draft).toContain("reused from #7, and are no new evidence");
  expect(draft).not.toContain("not comparable");
  expect(findings).toEqual([]);
  expect(reportOn([reused, ...others]).draft).toContain("made by different commits");
});
