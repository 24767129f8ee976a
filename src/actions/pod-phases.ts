import { writeFile } from "node:fs/promises";
import * as core from "@actions/core";
import { systemClock } from "../github/clock.ts";
import { bootScript } from "../pods/boot-script.ts";
import { CommandProvider } from "../pods/command-provider.ts";
import { type Landlord, RUNNER_TOKEN } from "../pods/landlord.ts";
import { reap } from "../pods/reap.ts";
import { release } from "../pods/release.ts";
import { rent } from "../pods/rent.ts";
import { checkInputs } from "../pods/rental-check.ts";
import { RunPod } from "../pods/runpod.ts";
import { checkOut } from "../runner/checkout.ts";
import { readUntil } from "../runner/claim.ts";
import { encodeOutcome } from "../runner/outcome.ts";
import { maskerFor } from "../runner/secrets.ts";
import { machineEnvironment } from "../runner/step-environment.ts";
import { connect } from "./connect.ts";
import { claimRequest, input, PYTHON_FOLDER, repository, variable } from "./job-context.ts";

export const POD_PHASES = { rent: rentPhase, hold: holdPhase, release: releasePhase, reap: reapPhase };

function landlord(): Landlord {
  const token = process.env[RUNNER_TOKEN]?.trim();
  const { [RUNNER_TOKEN]: _, ...env } = machineEnvironment();
  const shell = {
    cwd: process.env.GITHUB_WORKSPACE ?? ".",
    env,
    hide: maskerFor({ secrets: [], otherSecrets: [] }),
  };
  return {
    provider: (terms) =>
      terms?.commands
        ? new CommandProvider(terms.commands, shell)
        : new RunPod({ env, clock: systemClock }, terms),
    runners: token ? connect(variable("GITHUB_API_URL"), variable("GITHUB_REPOSITORY"), token) : null,
    say: core.info,
  };
}

async function rentPhase(): Promise<void> {
  const renting = await rent(repository(), claimRequest(), {
    ...landlord(),
    async checkInputs(assignment) {
      await checkOut(assignment, variable("GITHUB_SERVER_URL"), input("token"));
      return checkInputs(assignment, PYTHON_FOLDER);
    },
    bootScript: (boot) => bootScript(PYTHON_FOLDER, boot),
    onClaim: (machine) => core.setOutput("machine", machine),
  });
  if ("lost" in renting) return core.notice(renting.lost);
  if ("isReady" in renting) return core.setOutput("ready", "true");
  core.setOutput("outcome", encodeOutcome(renting.failed));
  core.setFailed("The job has no machine. The issue says why.");
}

/** Tells the watchdog, which has no token, of `keep-running`. If the token has died, the other guards decide. */
async function holdPhase(): Promise<void> {
  const folded = await readUntil(repository(), claimRequest(), [], () => true).catch(() => null);
  if (folded?.state.pods.keeps ?? true) await writeFile(variable("EPM_HOLD_FILE"), "").catch(core.warning);
}

function releasePhase(): Promise<void> {
  const told = {
    machine: input("machine"),
    wasReady: core.getInput("ready") !== "",
    hasOutcome: core.getInput("outcome") !== "",
  };
  return release(repository(), { ...claimRequest(), ...told }, landlord());
}

async function reapPhase(): Promise<void> {
  const errors = await reap(
    repository(),
    { ...claimRequest(), discard: core.getInput("machine") },
    landlord(),
  );
  if (errors.length > 0) core.setFailed([...new Set(errors.map(String))].join("\n"));
}
