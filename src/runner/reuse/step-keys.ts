import type { Parameters } from "../../protocol/spec/cells.ts";
import type { Stage } from "../../protocol/spec/stages.ts";
import { digest } from "../../protocol/text/digest.ts";
import type { Assignment } from "../assignment.ts";
import { readJobFile } from "../job-files.ts";
import type { Manifest } from "../stores/store.ts";
import type { StepRecord, StepsDone } from "./step-records.ts";

/** The steps that a cell has to do, under the names by which any job of any issue would know them. */
export interface StepsToDo extends Omit<StepsDone, "steps"> {
  readonly steps: readonly Pick<StepRecord, "name" | "key" | "code">[];
}

export const NO_RESTARTS = "0.0";
const KEY_LENGTH = 24;

/**
 * `upstream` is a digest of the files that the stage can read, and `read` the cells of the stages that it reads.
 * `vague` has the `code` paths that count as the whole tree.
 */
export function stepKeysFor(
  assignment: Assignment,
  stage: Stage,
  upstream: string,
  read: readonly Manifest[],
): { of: (parameters: Parameters) => StepsToDo; vague: string[] } {
  const { spec, run, job } = assignment;
  const { tree = job.commit, paths = {} } = readJobFile(assignment, "code") ?? {};
  const needs = (spec.needs ?? []).toSorted();
  const codeOf = (step: string): string | undefined =>
    Object.hasOwn(stage.code, step)
      ? short([
          [...new Set(stage.code[step]?.map((path) => paths[path] ?? tree))].sort(),
          needs.map((need) => paths[need] ?? null),
        ])
      : undefined;
  const steps = Object.entries(stage.steps).map(([name, command]) => ({ name, command, code: codeOf(name) }));
  const checkout = short(keysOfCheckoutWriters(read));
  const of = (parameters: Parameters): StepsToDo => {
    const start = [
      stage.name,
      Object.entries(parameters).sort(),
      spec.setup ?? null,
      stage.gpusPerCell,
      stage.nodesPerCell,
    ];
    let key = short([start, needs, upstream, checkout]);
    return {
      restarts: `${run.series}.${run.redone[stage.name] ?? 0}`,
      settings: short([key, Object.values(stage.steps), stage.delivers, stage.metrics.logs]),
      checkout,
      steps: steps.map(({ name, command, code }) => {
        key = short([key, command, code ?? tree]);
        return { name, key, ...(code && { code }) };
      }),
    };
  };
  return { of, vague: [...new Set(Object.values(stage.code).flat())].filter((path) => paths[path] === null) };
}

function short(value: unknown): string {
  return digest(value).slice(0, KEY_LENGTH);
}

/**
 * Whether a step that passed would be another if this job did it. After a fix, that goes only by a step's `code`:
 * `keptCommits` vouch for a step that has none.
 */
export function hasOtherCode(
  done: StepsDone | undefined,
  wanted: StepsToDo | undefined,
  { job, keptCommits }: Pick<Assignment, "job" | "keptCommits">,
): boolean {
  if (done && wanted && done.checkout !== wanted.checkout) return true;
  return (wanted?.steps ?? []).some(({ key, code }, at) => {
    const before = done?.steps[at];
    if (!before || before.key === key || before.commit === job.commit) return false;
    return code && before.code ? before.code !== code : !keptCommits.includes(before.commit);
  });
}

export function hasStep(cell: Pick<StepsToDo, "steps"> | undefined, key: string): boolean {
  return cell?.steps.some((step) => step.key === key) ?? false;
}

/** The code that these steps name. */
export function codeOf(steps: StepsToDo["steps"]): string {
  return steps.flatMap(({ code }) => code ?? []).join();
}

/** A stage can also read what the cells before it left in the checkout. No store has those files, so their steps stand for them. */
function keysOfCheckoutWriters(manifests: readonly Manifest[]): string[] {
  return manifests
    .flatMap(({ done }) => done?.steps.at(-1) ?? [])
    .flatMap(({ key, hasWorkFiles }) => (hasWorkFiles ? key : []))
    .sort();
}
