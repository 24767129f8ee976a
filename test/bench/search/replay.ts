import { uniformInt } from "pure-rand/distribution/uniformInt";
import { mersenne } from "pure-rand/generator/mersenne";
import { Pruner } from "../../../src/protocol/search/pruning.ts";

/** Orders in which to start `cells` of the `count` curves. They are the same in every run. */
export function ordersOf(count, orders, cells = count) {
  const random = mersenne(1);
  return Array.from({ length: orders }, () => {
    const left = Array.from({ length: count }, (_, index) => index);
    return Array.from({ length: cells }, () => left.splice(uniformInt(random, 0, left.length - 1), 1)[0]);
  });
}

/** How many reports each cell gets to make. Cells that run at once take turns to report. */
export function replay(curves, { goal, keep = 3, atOnce = 1, hasTotal = true, after = undefined }) {
  const pruner = new Pruner({ goal, keep, after, cells: curves.length });
  const made = curves.map(() => 0);
  const running = [];
  for (let next = 0; next < curves.length || running.length > 0; ) {
    while (next < curves.length && running.length < atOnce) running.push(next++);
    const cell = running.shift();
    const curve = curves[cell];
    const verdict = pruner.report(`${cell}`, curve[made[cell]++], hasTotal ? curve.at(-1).step : undefined);
    if (made[cell] === curve.length) pruner.end(`${cell}`, "finished");
    else if (verdict) pruner.end(`${cell}`, "pruned");
    else running.push(cell);
  }
  return made;
}

/** The share of the grid's steps that were run, and the true ranks, from 1, of the cells that ran to their end. */
export function outcomeOf(curves, made, goal) {
  // A curve that starts from a checkpoint's step has not paid for the steps before it.
  const paid = (curve, reports) => {
    const [first, second = { step: 2 * first.step }] = curve;
    return curve[reports - 1].step - first.step + Math.min(first.step || Infinity, second.step - first.step);
  };
  const sum = (values) => values.reduce((a, b) => a + b, 0);
  const finals = curves.map((curve) => {
    const { value } = curve.at(-1);
    return Number.isFinite(value) ? (goal === "min" ? value : -value) : Infinity;
  });
  return {
    steps:
      sum(curves.map((curve, cell) => paid(curve, made[cell]))) /
      sum(curves.map((curve) => paid(curve, curve.length))),
    ranks: finals
      .filter((final, cell) => made[cell] === curves[cell].length && final < Infinity)
      .map((final) => 1 + finals.filter((other) => other < final).length)
      .sort((a, b) => a - b),
  };
}
