import * as core from "@actions/core";
import { PHASES } from "./phases.ts";

try {
  const name = core.getInput("phase");
  const phase = Object.entries(PHASES).find(([known]) => known === name)?.[1];
  if (!phase)
    throw new Error(`The input "phase" is "${name}". Use one of: ${Object.keys(PHASES).join(", ")}.`);
  await phase();
} catch (error) {
  core.setFailed(error instanceof Error ? error.message : String(error));
}
