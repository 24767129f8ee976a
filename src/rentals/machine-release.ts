import type { Repository } from "../github/client.ts";
import { postComment } from "../github/issues/writes.ts";
import { removeRunner } from "../github/runs/jit-runners.ts";
import { type Bill, stoppedMarker, terminatedMarker } from "../messages/rentals/pod-reports.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import { postedMarkers } from "../pipeline/history/read-comment.ts";
import { ACTIONS_BOT } from "../pipeline/history/timeline.ts";
import { type RentedJob, rentedJobs } from "../pipeline/rentals/pod-queries.ts";
import { type ReleaseAction, releaseAction } from "../pipeline/rentals/release-action.ts";
import { DEADLINES } from "../pipeline/runs/run-watch.ts";
import type { Pod } from "../pipeline/state/pod-state.ts";
import { formatMarker, type MarkerDraft } from "../protocol/comments/markers.ts";
import { type ClaimRequest, readUntil } from "../runner/claim.ts";
import { type ProviderContext, rentOf } from "./provider-context.ts";
import type { Machine, Provider } from "./providers/provider.ts";

const HOUR = 3_600_000;
const MONTH = 730 * HOUR;
const CONFIRM_WAITS = [0, 500, 1_000, 2_000, 4_000, 8_000, 15_000, 30_000, 60_000];
/** One listing alone never shows that a machine is gone. */
const SECOND_LOOK = 3_000;
/** A machine this young may be missing from a listing, and its record from a read. */
export const NEWBORN = 15 * 60_000;

/** Holds, stops or deletes the machines whose jobs are over, and says so on their issues. */
export class MachineRelease {
  constructor(
    private readonly repository: Repository,
    private readonly request: Pick<ClaimRequest, "run" | "app">,
    private readonly providerContext: ProviderContext,
  ) {}

  read(
    issue: number,
    waits: readonly number[] = [],
    isFresh = (_: Folded): boolean => true,
  ): Promise<Folded | null> {
    return readUntil(this.repository, { ...this.request, issue, job: "" }, waits, isFresh);
  }

  /** `neverRan` is first-hand knowledge that no step was sent to the machine. */
  async releaseMachine(folded: Folded, job: RentedJob, name: string, neverRan = false): Promise<void> {
    const { clock } = this.repository;
    const provider = this.providerContext.provider(rentOf(job, folded.policy.config));
    const isExpected = job.pod.stage !== "gone" && job.pod.stage !== "wanted";
    let machines = await named(provider, name);
    if (machines.length === 0 && isExpected)
      machines = await clock.sleep(SECOND_LOOK).then(() => named(provider, name));
    const [machine] = machines;
    const identity = { job: job.id, run: this.request.run, machine: name };
    if (!machine) {
      if (isExpected && mayYetBeListed(job.pod, clock.now()))
        return this.providerContext.say(`${name} is not listed. The next reaper looks again.`);
      await this.forgetRunner(name);
      if (isExpected)
        await this.post(
          folded,
          terminatedMarker(identity, job.pod, null, billOf(job.pod, null, clock.now())),
        );
      return;
    }
    const action = await this.decide(folded, job, neverRan);
    const isBeingCopied =
      job.pod.stage === "stopped" && clock.now() < (machine.startedAt ?? 0) + job.pod.keepHours * HOUR;
    if (action.do === "hold" || (action.do === "stop" && isBeingCopied))
      return this.providerContext.say(`${name} is left as it is.`);
    await this.carryOut(action.do, provider, machines);
    const bill = billOf(job.pod, machine, clock.now());
    if (action.do === "delete") await this.post(folded, terminatedMarker(identity, job.pod, action, bill));
    else if (job.pod.stage !== "stopped") await this.post(folded, stoppedMarker(identity, job.pod, bill));
  }

  /** A read can lag, so silence proves that nothing launched only once the job has been over for a while. */
  private async decide(folded: Folded, job: RentedJob, neverRan: boolean): Promise<ReleaseAction> {
    const action = releaseAction(folded, job);
    if (action.do !== "delete" || action.why !== "unused" || neverRan || job.reported) return action;
    await this.repository.clock.sleep(DEADLINES.markersVisible);
    const later = await this.read(folded.issue.number);
    const same = later && rentedJobs(later.state).find(({ id }) => id === job.id);
    return same ? releaseAction(later, same) : { do: "stop" };
  }

  /** It is done only when the provider's listing shows it. */
  async carryOut(verb: "stop" | "delete", provider: Provider, machines: readonly Machine[]): Promise<void> {
    const name = machines[0]?.name ?? "";
    const isUndone = ({ state }: Machine): boolean => verb === "delete" || state === "running";
    for (const machine of machines.filter(isUndone)) await provider[verb](machine);
    for (const wait of CONFIRM_WAITS) {
      await this.repository.clock.sleep(wait);
      if ((await named(provider, name)).some(isUndone)) continue;
      this.providerContext.say(`${name} is ${verb === "stop" ? "stopped" : "deleted"}.`);
      return this.forgetRunner(name);
    }
    throw new Error(`The provider was asked to ${verb} ${name}, and still lists it as before.`);
  }

  /** GitHub removes a runner that has served its job, and one that has not after a day. */
  private async forgetRunner(name: string): Promise<void> {
    const { runners } = this.providerContext;
    if (runners)
      await removeRunner(runners, name).catch((error) =>
        this.providerContext.say(`The runner ${name} stays registered: ${error}`),
      );
  }

  private async post({ issue }: Folded, draft: MarkerDraft): Promise<void> {
    await postComment(this.repository, issue, ACTIONS_BOT, formatMarker(draft, postedMarkers(issue)));
  }
}

/** A young machine is given up only by the second reaper, which comes minutes after the first. */
function mayYetBeListed({ stage, since, tries }: Pod, now: number): boolean {
  return stage !== "stopped" && tries < 2 && now < (since ?? now) + NEWBORN;
}

export async function named(provider: Provider, name: string): Promise<Machine[]> {
  return (await provider.list()).filter((machine) => machine.name === name);
}

/** `machine` is as it was found. A provider's own bill comes hours later, so this is time by price. */
function billOf(pod: Pod, machine: Machine | null, now: number): Bill {
  // One that was taken for gone, and has turned up, has run since that bill.
  if (pod.billedAt !== null && !(pod.stage === "gone" && machine)) {
    const storage = pod.stage === "stopped" ? ((now - pod.billedAt) / MONTH) * pod.storageUsd : 0;
    return { hours: pod.hours, usd: pod.usd + Math.max(0, storage), isBound: false };
  }
  const since = machine?.createdAt ?? pod.since ?? (machine && pod.claim?.at) ?? now;
  const hours = Math.max(0, now - since) / HOUR;
  const usd = hours * (machine?.usdPerHour ?? pod.usdPerHour ?? pod.maxUsdPerHour);
  return { hours, usd, isBound: machine?.state !== "running" };
}
