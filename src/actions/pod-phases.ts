import { mkdtempSync, rmSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as core from "@actions/core";
import { systemClock } from "../github/clock.ts";
import { readConfig } from "../github/repository/read-config.ts";
import { bootScript } from "../rentals/boot-script.ts";
import { type ProviderContext, RUNNER_TOKEN } from "../rentals/provider-context.ts";
import { PROVIDER_CLIENTS } from "../rentals/providers/index.ts";
import { reap } from "../rentals/reap.ts";
import { release } from "../rentals/release.ts";
import { rent } from "../rentals/rent.ts";
import { checkInputs } from "../rentals/rental-check.ts";
import { checkOut } from "../runner/checkout.ts";
import { readUntil } from "../runner/claim.ts";
import { encodeOutcome } from "../runner/outcome.ts";
import { openRemote } from "../runner/process/git-remote.ts";
import { maskerFor } from "../runner/process/secrets.ts";
import { machineEnvironment } from "../runner/process/step-environment.ts";
import { connect, repository } from "./connect.ts";
import { claimRequest, input, PYTHON_FOLDER, variable } from "./job-context.ts";

export const POD_PHASES = { rent: rentPhase, hold: holdPhase, release: releasePhase, reap: reapPhase };

function providerContext(): ProviderContext {
  const token = process.env[RUNNER_TOKEN]?.trim();
  // Without the tracking id, the runner leaves alone what a command starts for its machine, such as a tunnel.
  const { [RUNNER_TOKEN]: _, RUNNER_TRACKING_ID: __, ...env } = machineEnvironment();
  let folder: Promise<string> | undefined;
  const shell = {
    folder: () => {
      folder ??= commandsFolder();
      return folder;
    },
    env,
    hide: maskerFor({ secrets: [], otherSecrets: [] }),
    say: core.info,
  };
  return {
    provider: (choice) => PROVIDER_CLIENTS[choice.provider].open(choice, { env, clock: systemClock, shell }),
    runners: token ? connect(variable("GITHUB_API_URL"), variable("GITHUB_REPOSITORY"), token) : null,
    say: core.info,
  };
}

/** The workflows check `.github/epm/` out. `epm local` has no workspace, so there it is done here. */
async function commandsFolder(): Promise<string> {
  if (process.env.GITHUB_WORKSPACE) return process.env.GITHUB_WORKSPACE;
  const folder = mkdtempSync(join(tmpdir(), "epm-commands-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const url = `${variable("GITHUB_SERVER_URL")}/${variable("GITHUB_REPOSITORY")}.git`;
  const git = await openRemote(folder, url, input("token"));
  const { defaultBranch } = await readConfig(repository());
  await git("fetch", "--quiet", "--depth", "1", "origin", `refs/heads/${defaultBranch}`);
  await git("sparse-checkout", "set", "--cone", ".github/epm");
  await git("checkout", "--quiet", "--detach", "FETCH_HEAD");
  return folder;
}

async function rentPhase(): Promise<void> {
  const renting = await rent(repository(), claimRequest(), {
    ...providerContext(),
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

/** Tells the watchdog, which has no token, of `keep-running`. If the issue cannot be read, the other guards decide. */
async function holdPhase(): Promise<void> {
  const file = process.env.EPM_HOLD_FILE;
  if (!file) return;
  // First, since the step's time limit may end the read.
  await writeFile(file, "").catch(core.warning);
  const folded = await readUntil(repository(), claimRequest(), [], () => true).catch(() => null);
  if (folded && !folded.state.pods.keeps) await rm(file, { force: true });
}

function releasePhase(): Promise<void> {
  const inputs = {
    machine: input("machine"),
    wasReady: core.getInput("ready") !== "",
    hasOutcome: core.getInput("outcome") !== "",
  };
  return release(repository(), { ...claimRequest(), ...inputs }, providerContext());
}

async function reapPhase(): Promise<void> {
  const errors = await reap(
    repository(),
    { ...claimRequest(), discard: core.getInput("machine") },
    providerContext(),
  );
  if (errors.length > 0) core.setFailed([...new Set(errors.map(String))].join("\n"));
}
