import type { Parameters } from "../../protocol/spec/cells.ts";
import type { Stage } from "../../protocol/spec/stages.ts";
import { digest } from "../../protocol/text/digest.ts";
import type { Assignment } from "../assignment.ts";
import { readJobFile } from "../job-files.ts";
import type { StepRecord, StepsDone } from "./step-records.ts";

/** The steps that a cell has to do, under the names by which any job of any issue would know them. */
export interface StepsToDo extends Omit<StepsDone, "steps"> {
  readonly steps: readonly Pick<StepRecord, "name" | "key" | "code">[];
}

export const NO_RESTARTS = "0.0";
const KEY_LENGTH = 24;

/** `upstream` is a digest of the files that the stage can read. `vague` has the `code` paths that count as the whole tree. */
export function stepKeysFor(
  assignment: Assignment,
  stage: Stage,
  upstream: string,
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
  const of = (parameters: Parameters): StepsToDo => {
    const start = [stage.name, Object.entries(parameters).sort(), spec.setup ?? null, stage.gpusPerCell];
    let key = short([start, needs, upstream]);
    return {
      restarts: `${run.series}.${run.redone[stage.name] ?? 0}`,
      settings: short([key, Object.values(stage.steps), stage.delivers, stage.metrics.logs]),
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

/** Whether a step that passed names code that has changed since. A fix leaves the other steps of a finished cell alone. */
export function hasOtherCode(done: StepsDone | undefined, wanted: StepsToDo | undefined): boolean {
  return (wanted?.steps ?? []).some(({ code }, at) => {
    const before = done?.steps[at]?.code;
    return code !== undefined && before !== undefined && before !== code;
  });
}

/** The code that its steps name. */
export function codeOf(toDo: StepsToDo | undefined): string {
  return (toDo?.steps ?? []).flatMap(({ code }) => code ?? []).join();
}
