import { combinationsOf } from "../spec/cells.ts";
import type { RunSpec } from "../spec/run-spec.ts";
import { type Stage, stagesOf } from "../spec/stages.ts";
import { distinctArms } from "./winners.ts";

const ARMS_KEPT = 3;

/** How many of a pruned stage's arms must be left to finish: as many as it asks for, and as any stage takes. */
export function armsKept(spec: RunSpec, { name, prune }: Stage): number {
  const taken = stagesOf(spec).flatMap(({ from }) => (from?.stage === name ? from.best : []));
  return Math.max(prune?.keep ?? (taken.length > 0 ? 1 : ARMS_KEPT), ...taken);
}

/** The same, in cells. */
export function keepOf(spec: RunSpec, stage: Stage): number {
  const cells = combinationsOf(stage.cells);
  return armsKept(spec, stage) * Math.ceil(cells.length / distinctArms(cells).length);
}
