import * as z from "zod";

// These are stored formats: in a cell's manifest, and beside its output folder.

export const innerPath = z
  .string()
  .refine((path) => path.split("/").every((part) => !/^\.{0,2}$/.test(part)));

const savedFileSchema = z.object({
  /** One character for each byte. */
  path: innerPath,
  /** The output folder, or the working folder. */
  place: z.enum(["output", "work"]),
  /** A `copied` file was small enough to copy, so it outlasts a later step's changes. */
  kind: z.enum(["folder", "link", "file", "copied"]),
  size: z.number(),
  mtimeMs: z.number(),
  target: z.string().optional(),
});

const stepSchema = z.object({
  name: z.string(),
  /** A digest of all that decides what this step and those before it do. */
  key: z.string(),
  /** A digest of its `code`, where it has one. */
  code: z.string().optional(),
  /** These three say who did it. */
  issue: z.number(),
  job: z.string(),
  commit: z.string(),
  /** These two count from the start of the cell. */
  seconds: z.number(),
  gpuSeconds: z.number(),
  /** It wrote no file that epm can see. */
  isEmpty: z.boolean(),
  /** It, or a step before it, wrote a file in the working folder. */
  hasWorkFiles: z.boolean(),
  /** What was there when it had passed. Absent if that cannot be brought back. */
  files: z.array(savedFileSchema).optional(),
  /** How far the cell's log and its progress file had got. */
  log: z.tuple([z.number(), z.number()]),
  progress: z.number(),
});

/** The steps of a cell that have passed. */
export const stepsDoneSchema = z.object({
  restarts: z.string(),
  /** A digest of all that makes the cell and its delivery, apart from code and restarts. */
  settings: z.string(),
  /** A digest of the steps of earlier stages that left files in the checkout. */
  checkout: z.string(),
  steps: z.array(stepSchema),
});

export type SavedFile = z.output<typeof savedFileSchema>;
export type StepRecord = z.output<typeof stepSchema>;
export type StepsDone = z.output<typeof stepsDoneSchema>;
