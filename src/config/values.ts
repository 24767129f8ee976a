import * as z from "zod";

// Values that several keys of the config take. `fix` is said of a wrong one.

export function runnerLabels(fix: string): z.ZodArray<z.ZodString> {
  return z.array(z.string(fix).regex(/^[\w.:=/ -]{1,100}$/, fix), fix).min(1, fix);
}

export function shellCommand(fix: string): z.ZodString {
  return z.string(fix).regex(/\S/, fix).max(8_000, "Move the command into a script.");
}
