import * as z from "zod";
import { pack, unpack } from "../text/packed.ts";
import { spreadSchema } from "./arms.ts";
import { judgementSchema } from "./judge.ts";
import { summarySchema } from "./summary.ts";
import { cellMetricsSchema } from "./table.ts";

const parameters = z.record(z.string(), z.string());

const cell = z.object({
  name: z.string(),
  /** Where the spec has stages. It is among the parameters too, so that a write-up can name it. */
  stage: z.string().optional(),
  parameters,
  commit: z.string(),
  kept: z.boolean().optional(),
  metrics: cellMetricsSchema,
});

/** An arm. `seeds` counts the cells of it that finished. */
const group = z.object({
  name: z.string(),
  stage: z.string().optional(),
  parameters,
  seeds: z.number(),
  metrics: z.record(z.string(), spreadSchema),
});

/** Pins `table.json`. It holds that file's text where there is room, and otherwise its summary. */
const pin = z.union([
  z.object({ sha256: z.string(), text: z.string() }),
  z.object({ sha256: z.string(), summary: summarySchema }),
]);

/**
 * What a `results` marker hides, and `results.json` on the results branch. This is a stored format.
 * `cells` and `groups` are for other programs, and may be cut or empty: epm reads through `read-results.ts`.
 */
export const runResultsSchema = z.object({
  commit: z.string(),
  /** Of this job, of all the plan's jobs so far, and of the approval with its extensions. */
  gpuHours: z.object({ job: z.number(), used: z.number(), approved: z.number() }),
  cellCount: z.number(),
  groupCount: z.number(),
  cells: z.array(cell),
  groups: z.array(group),
  criteria: z.array(judgementSchema),
  /** Cells that a writer gave up, and stages whose `if` did not hold. */
  notRunCount: z.number().default(0),
  notRun: z.array(z.object({ name: z.string(), reason: z.string() })).default([]),
  /** The job whose outputs each `epm://` input was. */
  inputs: z.array(z.object({ url: z.string(), jobs: z.array(z.string()) })).default([]),
  /** The paths of `results.json` and the figures, in a commit of the results branch. */
  published: z.object({ commit: z.string(), results: z.string(), figures: z.array(z.string()) }).nullable(),
  /** Absent in what release 0.1.0 wrote. */
  table: pin.optional(),
});

export type RunResults = z.output<typeof runResultsSchema>;
export type Group = z.output<typeof group>;
/** What is known of a run besides its table. */
export type RunHeader = Pick<RunResults, "commit" | "gpuHours" | "inputs" | "published">;

export function hideResults(results: RunResults): string {
  return `<!-- epm-results 1 ${pack(results)} -->`;
}

/** Null for a marker that a person wrote, which has no numbers that epm can vouch for. */
export function hiddenResults(markerBody: string): RunResults | null {
  const payload = /^<!-- epm-results 1 ([\w+/=]+) -->$/m.exec(markerBody)?.[1];
  return (payload && runResultsSchema.safeParse(unpack(payload)).data) || null;
}
