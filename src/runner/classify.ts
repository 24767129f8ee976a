import type { FailureClass } from "../protocol/names.ts";
import type { StepResult } from "./shell-step.ts";

const MACHINE_FAULT =
  /out of memory|OutOfMemoryError|\bMemoryError|no space left on device|disk quota exceeded|\bNCCL\b.{0,40}(?:error|timeout|timed out)/i;
/** What a shell reports for a child that got SIGKILL, which is how the kernel's OOM killer ends one. */
const KILLED = 137;

export function classify({ exitCode, signal, tail }: StepResult): FailureClass {
  return signal === "SIGKILL" || exitCode === KILLED || MACHINE_FAULT.test(tail) ? "infra" : "code";
}
