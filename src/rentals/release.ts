import type { Repository } from "../github/client.ts";
import type { ClaimRequest } from "../runner/claim.ts";
import { MachineNames } from "./machine-names.ts";
import { jobIn, MachineRelease } from "./machine-release.ts";
import type { ProviderContext } from "./provider-context.ts";
import { stopUnrecorded } from "./reap.ts";

export interface ReleaseRequest extends ClaimRequest {
  /** What this run's first job said: the machine that it may have rented, and whether that got the job. */
  readonly machine: string;
  readonly wasReady: boolean;
  /** A report has been posted, unless that failed. */
  readonly hasOutcome: boolean;
}

const REPORT_WAITS = [1_000, 2_000, 4_000, 8_000, 15_000];

/** The first guard: the run's own last job. Only the run that won the rental is given a `machine`. */
export async function release(
  repository: Repository,
  request: ReleaseRequest,
  providerContext: ProviderContext,
): Promise<void> {
  const machineRelease = new MachineRelease(repository, request, providerContext);
  const folded = await machineRelease.readFreshest(request.issue, REPORT_WAITS, (read) => {
    const job = jobIn(read, request.job);
    return Boolean(request.hasOutcome ? job?.reported : job?.pod.claim);
  });
  const job = folded && jobIn(folded, request.job);
  // A record that was made again, after its deletion, may have given the job another machine.
  if (!job || (await MachineNames.of(repository)).ofJob(request.issue, job) !== request.machine)
    return stopUnrecorded(repository, machineRelease, providerContext, request.machine);
  await machineRelease.releaseMachine(
    folded,
    job,
    request.machine,
    !request.wasReady && request.attempt === 1,
  );
}
