import * as z from "zod";
import { complain, keys, positiveNumber, wholeNumber } from "../protocol/text/validate.ts";

/** Slurm's own spellings, without `24:00`, which it reads as 24 minutes and people as 24 hours. */
const TIME = /^(?:(\d{1,6})|(\d{1,4}):(\d\d):(\d\d)|(\d{1,3})-(\d{1,2})(?::(\d\d)(?::(\d\d))?)?)$/;
const TIME_FIX =
  "Write it as Slurm does: minutes, `12:00:00` for twelve hours, or `2-00:00:00` for two days.";

/** Null for any other text, such as `infinite`. */
export function minutesOf(time: string): number | null {
  const parts = TIME.exec(time)?.slice(1);
  const weights = [1, 60, 1, 0, 1_440, 60, 1, 0];
  return parts?.reduce((sum, part, at) => sum + Number(part ?? 0) * (weights[at] ?? 0), 0) || null;
}

const NAME_FIX = "Write the name as `sinfo` or `sacctmgr` shows it.";
const name = z.string(NAME_FIX).regex(/^\w[\w.,@+-]{0,99}$/, NAME_FIX);

/** epm could not find, size or end its allocations if these were set otherwise. */
const OWN_OPTIONS: Readonly<Record<string, string>> = {
  "--time": "Use `max_time`.",
  "--gres": "Use `gpu_type` and `gpus_per_node`.",
  "--gpus": "Use `gpu_type` and `gpus_per_node`.",
  "--gpus-per-node": "Use `gpus_per_node`.",
  "--nodes": "A spec says that, with `machines` and `nodes_per_cell`.",
  ...Object.fromEntries(
    [
      "job-name",
      "array",
      "wrap",
      "wait",
      "requeue",
      "signal",
      "ntasks",
      "ntasks-per-node",
      "output",
      "error",
      "chdir",
      "export",
      "clusters",
      "test-only",
    ].map((option) => [`--${option}`, "Remove it."]),
  ),
};
const OPTION_FIX =
  "List long options of `sbatch`, each with its value after `=`, as in `[--constraint=ib, --exclusive]`.";
const option = z
  .string(OPTION_FIX)
  .regex(/^--[a-z][a-z-]{1,40}(?:=.{1,300})?$/, OPTION_FIX)
  .superRefine((text, context) => {
    const fix = OWN_OPTIONS[text.split("=")[0] ?? ""];
    if (fix) complain(context, [], "epm sets this option itself.", fix);
  });

const MEMORY_FIX = "Give a number of gigabytes, as in `mem_gb_per_gpu: 64`.";
export const slurmSchema = keys({
  partition: name.optional(),
  account: name.optional(),
  qos: name.optional(),
  gpu_type: name.optional(),
  gpus_per_node: wholeNumber(1, 64).optional(),
  cpus_per_gpu: wholeNumber(1, 1_024).optional(),
  mem_gb_per_gpu: positiveNumber(100_000, MEMORY_FIX).optional(),
  max_time: z
    .string(TIME_FIX)
    .refine((time) => minutesOf(time) !== null, TIME_FIX)
    .optional(),
  options: z.array(option, OPTION_FIX).max(30, OPTION_FIX).optional(),
});

export type SlurmConfig = z.output<typeof slurmSchema>;
