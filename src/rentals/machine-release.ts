import type { Repository } from "../github/client.ts";
import { postComment } from "../github/issues/writes.ts";
import { removeRunner } from "../github/runs/jit-runners.ts";
import { stoppedMarker, terminatedMarker } from "../messages/rentals/pod-reports.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import { postedMarkers } from "../pipeline/history/read-comment.ts";
import { ACTIONS_BOT } from "../pipeline/history/timeline.ts";
import { type RentedJob, rentedJobs } from "../pipeline/rentals/pod-queries.ts";
import { type ReleaseAction, releaseAction } from "../pipeline/rentals/release-action.ts";
import { DEADLINES } from "../pipeline/runs/run-watch.ts";
import type { Pod } from "../pipeline/state/pod-state.ts";
import { formatMarker, type MarkerDraft } from "../protocol/comments/markers.ts";
import { POD_KINDS } from "../protocol/names.ts";
import { type ClaimRequest, readUntil } from "../runner/claim.ts";
import { billOf } from "./bill.ts";
import { carryOut, lookFor, named } from "./provider-calls.ts";
import { type ProviderContext, rentOf } from "./provider-context.ts";
import type { Machine, Provider } from "./providers/provider.ts";

const HOUR = 3_600_000;
const MARKER_WAITS = [2_000, 8_000, 20_000, 30_000];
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

  /** Waits for a read that is fresh, and then makes do with one that is not. */
  async readFreshest(
    issue: number,
    waits: readonly number[],
    isFresh: (folded: Folded) => boolean,
  ): Promise<Folded | null> {
    return (await this.read(issue, waits, isFresh)) ?? this.read(issue);
  }

  /** `neverRan` is first-hand knowledge that no step was sent to the machine. */
  async releaseMachine(folded: Folded, job: RentedJob, name: string, neverRan = false): Promise<void> {
    const { clock } = this.repository;
    const provider = this.providerContext.provider(rentOf(job, folded.policy.config));
    const isExpected = job.pod.stage !== "gone" && job.pod.stage !== "wanted";
    const machines = await (isExpected ? lookFor(provider, name, clock) : named(provider, name));
    const [machine] = machines;
    const identity = { job: job.id, run: this.request.run, machine: name };
    if (!machine) {
      if (isExpected && mayYetBeListed(job.pod, clock.now()))
        return this.providerContext.say(`${name} is not listed. The next reaper looks again.`);
      await this.forgetRunner(name);
      if (!isExpected) return;
      const draft = terminatedMarker(identity, job.pod, null, billOf(job.pod, null, clock.now()));
      // The run's last job or another reaper may have deleted it, and their word may not show yet.
      const mayBeSaid = !neverRan && releaseAction(folded, job).do === "delete";
      return this.post(folded, job, draft, mayBeSaid ? MARKER_WAITS : []);
    }
    const action = await this.decide(folded, job, neverRan);
    const isLeftStopped =
      job.pod.stage === "stopped" &&
      (machine.state === "stopped" || isBeingCopied(job.pod, machine, clock.now()));
    // This read comes after the listing, so it shows the job that may have started the machine since.
    if (
      action.do === "hold" ||
      (action.do === "stop" && isLeftStopped) ||
      (await this.isPassedOn(folded, job))
    )
      return this.providerContext.say(`${name} is left as it is.`);
    await this.carryOut(action.do, provider, machines);
    const bill = billOf(job.pod, machine, clock.now());
    // Both may have done it at once, so the reaper lets a run that is still open speak first.
    const waits = job.ended || job.pod.claim?.run === identity.run ? [] : MARKER_WAITS.slice(0, -1);
    if (action.do === "delete")
      await this.post(folded, job, terminatedMarker(identity, job.pod, action, bill), waits);
    else if (job.pod.stage !== "stopped" || job.pod.billedAt === null)
      await this.post(folded, job, stoppedMarker(identity, job.pod, bill), waits);
  }

  private async isPassedOn({ issue }: Folded, job: RentedJob): Promise<boolean> {
    if (job.pod.holds !== "files" || job.pod.isDiscarded) return false;
    // Without an answer the machine is stopped: that loses nothing, and it may be billing.
    const later = await this.read(issue.number).catch(() => null);
    return Boolean(later && jobIn(later, job.id)?.pod.isPassedOn);
  }

  /** A read can lag, so silence proves that nothing launched only once the job has been over for a while. */
  private async decide(folded: Folded, job: RentedJob, neverRan: boolean): Promise<ReleaseAction> {
    const action = releaseAction(folded, job);
    if (action.do !== "delete" || action.why !== "unused" || neverRan || job.reported) return action;
    await this.repository.clock.sleep(DEADLINES.markersVisible);
    const later = await this.read(folded.issue.number);
    const same = later && jobIn(later, job.id);
    return same ? releaseAction(later, same) : { do: "stop" };
  }

  async carryOut(verb: "stop" | "delete", provider: Provider, machines: readonly Machine[]): Promise<void> {
    const name = machines[0]?.name ?? "";
    await carryOut(verb, provider, machines, this.repository.clock);
    this.providerContext.say(`${name} is ${verb === "stop" ? "stopped" : "deleted"}.`);
    await this.forgetRunner(name);
  }

  /** GitHub removes a runner that has served its job, and one that has not after a day. */
  async forgetRunner(name: string): Promise<void> {
    const { runners } = this.providerContext;
    if (runners)
      await removeRunner(runners, name).catch((error) =>
        this.providerContext.say(`The runner ${name} stays registered: ${error}`),
      );
  }

  /** The run's last job and the reaper can both get here. Each looks first whether the other has said it. */
  private async post(
    folded: Folded,
    job: RentedJob,
    draft: MarkerDraft,
    waits: readonly number[] = [],
  ): Promise<void> {
    const { issue } = folded;
    const isSaid = (later: Folded): boolean => {
      const pod = jobIn(later, job.id)?.pod;
      // One that was taken for gone, and has turned up, needs a new bill.
      if (!pod || job.pod.stage === "gone") return false;
      if (draft.kind === POD_KINDS.terminated) return pod.stage === "gone";
      return pod.stage === "gone" || (pod.stage === "stopped" && pod.billedAt !== null);
    };
    if (await this.read(issue.number, waits, isSaid).catch(() => null)) return;
    await postComment(this.repository, issue, ACTIONS_BOT, formatMarker(draft, postedMarkers(issue)));
  }
}

export function jobIn({ state }: Folded, job: string): RentedJob | undefined {
  return rentedJobs(state).find(({ id }) => id === job);
}

/** A young machine is given up only by the second reaper, which comes minutes after the first. */
function mayYetBeListed({ stage, since, tries, takenOver }: Pod, now: number): boolean {
  return stage !== "stopped" && !takenOver && tries < 2 && now < (since ?? now) + NEWBORN;
}

/** Somebody has started it after its job, and gets `keep_hours` to recover the files. */
function isBeingCopied(
  { billedAt, idleSince, keepHours }: Pod,
  { startedAt }: Machine,
  now: number,
): boolean {
  if (startedAt === null || now >= startedAt + keepHours * HOUR) return false;
  return billedAt !== null || startedAt > (idleSince ?? now);
}
