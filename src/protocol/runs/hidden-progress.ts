import * as z from "zod";
import { pack, unpack } from "../text/packed.ts";
import type { Progress } from "./progress.ts";

const MOST_CELLS = 16;

/** What a `progress` marker hides, so that no reader has to parse its words. This is a stored format. */
const hiddenProgressSchema = z.object({
  fraction: z.number(),
  done: z.number(),
  total: z.number(),
  failed: z.number(),
  failedCells: z.array(z.string()),
  running: z.boolean(),
  /** Those that are running, or the last one that ran. */
  cells: z.array(
    z.object({
      title: z.string(),
      step: z.number().nullable(),
      total: z.number().nullable(),
      curve: z.array(z.tuple([z.number(), z.number()])),
    }),
  ),
});

export type HiddenProgress = z.output<typeof hiddenProgressSchema>;

export function hideProgress({
  phase,
  fraction,
  done,
  total,
  failed,
  failedCells = [],
  cells,
}: Progress): string {
  const running = phase === "running" || phase === "stopping";
  const own = cells.slice(0, MOST_CELLS).map(({ title, step, total, curve }) => ({
    ...{ title, step, total },
    curve: curve.map(([at, loss]) => [at, Number(loss.toPrecision(6))]),
  }));
  return `<!-- epm-progress 1 ${pack({ fraction, done, total, failed, failedCells, running, cells: own })} -->`;
}

/** Null for a marker of release 0.1.0. */
export function hiddenProgress(markerBody: string): HiddenProgress | null {
  const payload = /^<!-- epm-progress 1 ([\w+/=]+) -->$/m.exec(markerBody)?.[1];
  return (payload && hiddenProgressSchema.safeParse(unpack(payload)).data) || null;
}
