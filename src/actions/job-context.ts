import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import * as core from "@actions/core";
import type { Assignment } from "../runner/assignment.ts";
import type { ClaimRequest } from "../runner/claim.ts";

// What every phase reads from the Actions job around it.

/** Beside the bundle's folder. */
export const PYTHON_FOLDER = fileURLToPath(new URL("../python", import.meta.url));

export function input(name: string): string {
  return core.getInput(name, { required: true });
}

export function variable(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set. This action runs inside GitHub Actions.`);
  return value;
}

export function identity(): { job: string; run: string } {
  return { job: input("job"), run: variable("GITHUB_RUN_ID") };
}

/** Fires when the run is cancelled, or when the runner dies and would leave training unwatched. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  const stop = (): void => controller.abort();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
  process.stdout.on("error", stop);
  const parent = process.ppid;
  setInterval(() => process.ppid !== parent && stop(), 1_000).unref();
  return controller.signal;
}

export function runAttempt(): number {
  return Number(process.env.GITHUB_RUN_ATTEMPT ?? 1);
}

export function claimRequest(): ClaimRequest {
  const app = { login: input("app"), bot: true };
  return { ...identity(), issue: Number(input("issue")), app, attempt: runAttempt() };
}

/**
 * The runner gives every step its own token and the means to ask for OIDC tokens. An experiment or an agent could read them from
 * this process's entry in /proc. So it starts again without them, where Node can: 22.15 and later.
 */
export function dropRunnerTokens(): void {
  const { execve } = process as { execve?: (file: string, args: string[], env: NodeJS.ProcessEnv) => never };
  const kept = Object.entries(process.env).filter(([name]) => !name.startsWith("ACTIONS_"));
  if (!execve || process.platform === "win32" || kept.length === Object.keys(process.env).length) return;
  execve(
    process.execPath,
    [process.execPath, ...process.execArgv, ...process.argv.slice(1)],
    Object.fromEntries(kept),
  );
}

export async function readAssignment(): Promise<Assignment> {
  return JSON.parse(await readFile(input("assignment"), "utf8"));
}
