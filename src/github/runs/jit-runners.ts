import type { Repository } from "../client.ts";
import { isRefusal, statusOf, unlessStatus } from "../transport.ts";

// These need a token with the repository's Administration permission, which no job's own token has.

export interface JitRunner {
  readonly id: number;
  readonly isOnline: boolean;
  readonly isBusy: boolean;
}

export interface RunnerDownload {
  readonly url: string;
  readonly sha256: string | null;
}

const DEFAULT_GROUP = 1;

export class RunnerTokenError extends Error {}

function throwTokenError(error: unknown): never {
  const status = statusOf(error);
  throw isRefusal(error) || status === 401
    ? new RunnerTokenError(`GitHub refused to register a runner (${status}).`)
    : error;
}

export async function findRunner({ rest, name }: Repository, runner: string): Promise<JitRunner | null> {
  const { data } = await rest.actions.listSelfHostedRunnersForRepo({ ...name, name: runner });
  const found = data.runners.find((one) => one.name === runner);
  return found ? { id: Number(found.id), isOnline: found.status === "online", isBusy: found.busy } : null;
}

export async function removeRunner(repository: Repository, runner: string): Promise<void> {
  const { rest, name } = repository;
  const found = await findRunner(repository, runner);
  if (found)
    await unlessStatus([404], rest.actions.deleteSelfHostedRunnerFromRepo({ ...name, runner_id: found.id }));
}

/** A credential for one job. Its only label is its name, so no other job can land on it. */
export async function registerRunner(repository: Repository, runner: string): Promise<string> {
  const { rest, name } = repository;
  await removeRunner(repository, runner).catch(throwTokenError);
  const request = { ...name, name: runner, runner_group_id: DEFAULT_GROUP, labels: [runner] };
  return (await rest.actions.generateRunnerJitconfigForRepo(request).catch(throwTokenError)).data
    .encoded_jit_config;
}

/** Asked each time, since GitHub turns away a runner that is a month out of date. */
export async function runnerDownload({ rest, name }: Repository): Promise<RunnerDownload> {
  const { data } = await rest.actions.listRunnerApplicationsForRepo({ ...name }).catch(throwTokenError);
  const linux = data.find(({ os, architecture }) => os === "linux" && architecture === "x64");
  if (!linux) throw new Error("GitHub offers no runner for Linux on x64.");
  return { url: linux.download_url, sha256: linux.sha256_checksum || null };
}
