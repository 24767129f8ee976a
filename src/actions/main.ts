import * as core from "@actions/core";
import { dropIdentityToken } from "./job-context.ts";
import { PROCESSES } from "./job-processes.ts";
import { PHASES } from "./phases.ts";

try {
  const [child, argument = ""] = process.argv.slice(2);
  const name = child ?? core.getInput("phase");
  const phase = Object.entries(child ? PROCESSES : PHASES).find(([known]) => known === name)?.[1];
  if (!phase)
    throw new Error(`The input "phase" is "${name}". Use one of: ${Object.keys(PHASES).join(", ")}.`);
  if (name === "run" || name === "finish") dropIdentityToken();
  await phase(argument);
} catch (error) {
  core.setFailed(error instanceof Error ? error.message : String(error));
}
