import * as z from "zod";
import { safeName } from "../supervisor/local-cells.ts";

/** Stands in for a cell's title. No spec can give a cell this one. */
export const SETUP = "@setup";

/** What made one attempt at a cell. This is a stored format. It lies beside the log, and is no manifest. */
export const provenanceSchema = z.object({
  format: z.literal(1),
  cell: z.string(),
  job: z.string(),
  commit: z.string(),
  setup: z.string().nullable(),
  /** Each step's command. */
  steps: z.record(z.string(), z.string()),
  /** The steps that an earlier attempt had done, and whose output is in its log. */
  skipped: z.array(z.string()),
  parameters: z.record(z.string(), z.string()),
  /** Of the steps, and null while they run. A cell whose steps passed is finished only once its files verify. */
  ended: z.enum(["passed", "failed", "stopped"]).nullable(),
  startedAt: z.string(),
  seconds: z.number(),
  host: z.string(),
  /** Each is null where it could not be found out. */
  gpus: z.array(z.object({ index: z.string(), name: z.string().nullable() })),
  driver: z.string().nullable(),
  python: z.string().nullable(),
  packages: z.record(z.string(), z.string()).nullable(),
  log: z.object({ sha256: z.string(), written: z.number(), cut: z.boolean() }),
});

export type Provenance = z.output<typeof provenanceSchema>;

/** The names of the two files, in the job's folder of the store. */
export function logFilesOf(title: string): { readonly log: string; readonly provenance: string } {
  const name = title === SETUP ? title : safeName(title);
  return { log: `${name}.log`, provenance: `${name}.provenance.json` };
}

/** Between two uploads of the logs that are growing. Elsewhere than in a folder, each is a commit that stays. */
export const LOG_PAUSES = {
  folder: { shortest: 5_000, longest: 30_000 },
  other: { shortest: 120_000, longest: 900_000 },
};
