import type { Repository } from "../github/client.ts";
import { postComment } from "../github/issues/writes.ts";
import { findRunner, RunnerTokenError, runnerDownload } from "../github/runs/jit-runners.ts";
import {
  type MachineIdentity,
  pendingMarker,
  provisionedMarker,
  requestMarker,
} from "../messages/rentals/pod-reports.ts";
import { Links } from "../messages/text/format.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import { postedMarkers } from "../pipeline/history/read-comment.ts";
import { ACTIONS_BOT } from "../pipeline/history/timeline.ts";
import { type Rental, rentalOf } from "../pipeline/rentals/pod-cost.ts";
import { isRented, type RentedJob } from "../pipeline/rentals/pod-queries.ts";
import { wantedJobs } from "../pipeline/runs/jobs.ts";
import { isAgentJob } from "../pipeline/state/agent-state.ts";
import { formatMarker, type MarkerDraft } from "../protocol/comments/markers.ts";
import { CONFIG_PATH } from "../protocol/names.ts";
import type { JobFailure, JobOutcome } from "../protocol/runs/job-outcome.ts";
import { legsOf } from "../protocol/spec/stages.ts";
import type { Assignment } from "../runner/assignment.ts";
import { assignmentOf, type ClaimRequest, readUntil, readWithJob, takeJob } from "../runner/claim.ts";
import { failureOf, failureOfError } from "../runner/failures.ts";
import { noWork, summarize } from "../runner/outcome.ts";
import type { Boot } from "./boot-script.ts";
import { MachineNames } from "./machine-names.ts";
import { type OrderContext, orderMachine } from "./order.ts";
import { type ProviderContext, RUNNER_TOKEN } from "./provider-context.ts";
import { checkRental } from "./rental-check.ts";
import { notRestarted, restartMachine } from "./restart.ts";

export interface RentContext extends ProviderContext {
  /** The problems with the job's secrets, stores and `needs`. */
  checkInputs(assignment: Assignment): Promise<string[]>;
  bootScript(boot: Boot): string;
  /** Called before anything can be rented, so that the run's last job knows what to release. */
  onClaim(machine: string): void;
}

export type RentResult =
  { readonly isReady: true } | { readonly lost: string } | { readonly failed: JobOutcome };

const LONGEST_POLL = 10_000;
const TOKEN_FIX = `Put a token with write access to this repository's Administration in the Actions secret \`${RUNNER_TOKEN}\`.`;

/** Gets a wanted job its machine, and returns once that has joined as a runner. */
export async function rent(
  repository: Repository,
  request: ClaimRequest,
  rentContext: RentContext,
): Promise<RentResult> {
  const seen = await readWithJob(repository, request);
  const onlyGathers =
    seen && wantedJobs(seen.state, seen.policy).some(({ id, pod }) => id === request.job && !pod);
  if (onlyGathers) return { isReady: true };
  const names = await MachineNames.of(repository);
  const identityOf = (job: RentedJob): MachineIdentity => ({
    job: request.job,
    run: request.run,
    machine: names.ofJob(request.issue, job),
  });
  const taken = await takeJob(repository, request, {
    wanted: ({ state, policy }) => wantedJobs(state, policy).filter(isRented),
    launch: (job, { issue }) => requestMarker(identityOf(job), job.pod, new Links(issue.url)),
    claimOf: (job) => (isAgentJob(job) ? null : (job.pod?.claim ?? null)),
  });
  if ("lost" in taken) return taken;
  const identity = identityOf(taken.job);
  rentContext.onClaim(identity.machine);
  const jobRental = new JobRental(repository, request, identity, rentContext, taken.job, taken.folded);
  const failure = await jobRental
    .begin()
    .catch((error: unknown) => failureOfError("renting the machine", error));
  if (failure === "unwanted") return { lost: "The job is no longer wanted." };
  return failure ? { failed: summarize(jobRental.assignment, { ...noWork(), failure }) } : { isReady: true };
}

function preflightFailure(problems: readonly string[]): JobFailure {
  return failureOf("the preflight", { stopped: "preflight", problems: [...problems] });
}

class JobRental {
  readonly assignment: Assignment;

  constructor(
    private readonly repository: Repository,
    private readonly request: ClaimRequest,
    private readonly identity: MachineIdentity,
    private readonly rentContext: RentContext,
    private readonly job: RentedJob,
    private readonly folded: Folded,
  ) {
    this.assignment = assignmentOf(
      repository,
      { ...job, pod: { ...job.pod, name: "the helper runner" } },
      folded,
    );
  }

  async begin(): Promise<JobFailure | "unwanted" | null> {
    const { rentContext, assignment, job } = this;
    const { runners } = rentContext;
    const rental = this.rental();
    if (!rental)
      return preflightFailure([
        `The pool \`${job.pool}\` or its shape has changed in \`${CONFIG_PATH}\`. Comment \`retry\` to use them as they are now.`,
      ]);
    if (!runners) return preflightFailure([`The machine could not join as a runner. ${TOKEN_FIX}`]);
    const unfit = checkRental(assignment, rental);
    const problems = unfit.length > 0 ? unfit : await rentContext.checkInputs(assignment);
    if (problems.length > 0) return preflightFailure(problems);
    const ordered = await this.order(runners, rental).catch((error: unknown) =>
      error instanceof RunnerTokenError
        ? preflightFailure([`${error.message} ${TOKEN_FIX}`])
        : Promise.reject(error),
    );
    if (ordered === "unwanted" || "summary" in ordered) return ordered;
    const usdPerHour = ordered.usdPerHour ?? rental.shape.max_usd_per_hour;
    const hardware = `${rental.shape.count} × ${ordered.gpu}`;
    await this.post(provisionedMarker(this.identity, job.pod, hardware, usdPerHour));
    const failure =
      usdPerHour > rental.shape.max_usd_per_hour + 0.005
        ? failureOf("the machine costs more than its shape's limit", { stopped: "rental-refused" })
        : await this.awaitRunner(runners, rental);
    return failure && job.pod.takenOver
      ? notRestarted(this.identity.machine, `It started, but ${failure.summary}.`)
      : failure;
  }

  /** Today's config, so that new fallbacks count, but never at a higher price than the job was admitted at. */
  private rental(): Rental | null {
    const { pod, leg, pool } = this.job;
    const own = legsOf(this.assignment.spec)[leg];
    const rental = own && rentalOf({ ...own, runner: pool, shape: pod.shape }, this.folded.policy.config);
    if (!rental || rental.rent.provider !== pod.provider) return null;
    const max_usd_per_hour = Math.min(pod.maxUsdPerHour, rental.shape.max_usd_per_hour);
    return { ...rental, shape: { ...rental.shape, max_usd_per_hour } };
  }

  private async order(runners: Repository, rental: Rental): ReturnType<typeof orderMachine> {
    const { rentContext, identity, job, repository, request } = this;
    const download = await runnerDownload(runners);
    const orderContext: OrderContext = {
      name: identity.machine,
      rental,
      runners,
      provider: rentContext.provider(rental.rent),
      bootScript: (jitConfig) => rentContext.bootScript({ jitConfig, download, rent: rental.rent, job }),
      onWaiting: (answers, deadline) => this.post(pendingMarker(identity, job.pod, answers, deadline)),
      isWanted: async () => {
        const now = await readUntil(repository, request, [], () => true);
        return now !== null && wantedJobs(now.state, now.policy).some(({ id }) => id === job.id);
      },
    };
    return job.pod.takenOver ? restartMachine(orderContext, job.pod.hardware) : orderMachine(orderContext);
  }

  private async awaitRunner(runners: Repository, { rent }: Rental): Promise<JobFailure | null> {
    const { clock } = runners;
    const deadline = clock.now() + rent.boot_minutes * 60_000;
    for (let wait = 250; clock.now() < deadline; wait = Math.min(LONGEST_POLL, wait * 1.5)) {
      await clock.sleep(wait);
      // One failed call is no reason to give up a machine that is paid for.
      if ((await findRunner(runners, this.identity.machine).catch(() => null))?.isOnline) return null;
    }
    return failureOf(`the machine did not join as a runner within ${rent.boot_minutes} minutes`, {
      class: "infra",
    });
  }

  private async post(draft: MarkerDraft): Promise<void> {
    const { issue } = this.folded;
    await postComment(this.repository, issue, ACTIONS_BOT, formatMarker(draft, postedMarkers(issue)));
  }
}
