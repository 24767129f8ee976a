import * as z from "zod";
import { groupBy } from "../text/group-by.ts";
import { isFinished, isPruned, keptStepSchema, type ResultsTable, type Row } from "./table.ts";

const MOST_STEPS = 20;

/** `gpuSeconds` is null where some cell's time is not known. */
const saving = z.object({ cells: z.number(), gpuSeconds: z.number().nullable() });

/** What a run did not have to pay for. */
export const savingsSchema = z.object({
  /** Its seconds are an estimate: those of the stage's mean finished cell, less what each used. */
  pruned: saving.optional(),
  /** From this issue's earlier jobs. */
  kept: saving.optional(),
  reused: z.array(saving.extend({ issue: z.number() })),
  /** Of the cells that were not kept whole. Those that saved the most come first. */
  steps: z.array(keptStepSchema.extend({ cells: z.number() })).optional(),
});

export type Savings = z.output<typeof savingsSchema>;

/** Nothing if there are none. */
export function savingsOf({ cells }: ResultsTable): { savings?: Savings } {
  const pruned = cells.filter(isPruned);
  const kept = cells.filter(({ kept, reusedFrom }) => kept && reusedFrom === undefined);
  const issues = [...new Set(cells.flatMap(({ reusedFrom }) => reusedFrom ?? []))];
  const steps = stepsOf(cells);
  if (pruned.length + kept.length + issues.length + steps.length === 0) return {};
  const means = new Map(
    [...new Set(pruned.map(({ stage }) => stage))].map((stage) => {
      const finished = cells.filter((cell) => cell.stage === stage && isFinished(cell));
      return [stage, (total(finished, secondsOf).gpuSeconds ?? Number.NaN) / finished.length];
    }),
  );
  const spared = (cell: Row): number => (means.get(cell.stage) ?? Number.NaN) - secondsOf(cell);
  const reusedFrom = (issue: number): Row[] => cells.filter((cell) => cell.reusedFrom === issue);
  return {
    savings: {
      ...(pruned.length > 0 && { pruned: total(pruned, spared) }),
      ...(kept.length > 0 && { kept: total(kept, secondsOf) }),
      reused: issues.map((issue) => ({ issue, ...total(reusedFrom(issue), secondsOf) })),
      ...(steps.length > 0 && { steps }),
    },
  };
}

function stepsOf(cells: readonly Row[]): NonNullable<Savings["steps"]> {
  const all = cells.flatMap(({ kept, keptSteps = [] }) => (kept ? [] : keptSteps));
  const groups = groupBy(all, ({ name, commit, issue }) => `${name} ${commit} ${issue}`);
  return [...groups.values()]
    .map((steps) => ({
      ...steps[0],
      cells: steps.length,
      gpuSeconds: steps.reduce((sum, { gpuSeconds }) => sum + gpuSeconds, 0),
    }))
    .sort((a, b) => b.gpuSeconds - a.gpuSeconds)
    .slice(0, MOST_STEPS);
}

function secondsOf({ gpuSeconds }: Row): number {
  return gpuSeconds ?? Number.NaN;
}

function total(cells: readonly Row[], secondsOfCell: (cell: Row) => number): z.output<typeof saving> {
  const sum = cells.reduce((so, cell) => so + secondsOfCell(cell), 0);
  return { cells: cells.length, gpuSeconds: Number.isFinite(sum) ? sum : null };
}
