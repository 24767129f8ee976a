import type { Config } from "../../config/schema.ts";
import type { NextAction } from "../../pipeline/next-actions.ts";
import type { Notice } from "../../pipeline/notices.ts";
import { jobToFollow } from "../../pipeline/rentals/going-back.ts";
import {
  busyGpus,
  estimateUsd,
  OVERHEAD_HOURS,
  type Rental,
  rentalsOf,
} from "../../pipeline/rentals/pod-cost.ts";
import {
  heldUntil,
  isReleased,
  lastJobsOnMachines,
  type RentedJob,
  rentedJobs,
  usdSpent,
} from "../../pipeline/rentals/pod-queries.ts";
import { keptCommits } from "../../pipeline/runs/kept-cells.ts";
import type { Place } from "../../pipeline/runs/queue.ts";
import type { Pod } from "../../pipeline/state/pod-state.ts";
import type { State } from "../../pipeline/state/state.ts";
import { budgetOf, specToRun } from "../../pipeline/state/state-queries.ts";
import { CONFIG_PATH, KEEP_LABEL, REAPER_WORKFLOW_FILE } from "../../protocol/names.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { legsOf } from "../../protocol/spec/stages.ts";
import { code, text } from "../text/escape.ts";
import {
  bullets,
  count,
  dollars,
  type Fact,
  hours,
  type Links,
  moment,
  paragraphs,
  sentences,
} from "../text/format.ts";

const MACHINES_SHOWN = 5;

export function describeShape({ name, shape }: Pick<Rental, "name" | "shape">): string {
  const fallbacks = shape.fallbacks.length > 0 ? ` (else ${text(shape.fallbacks.join(", "))})` : "";
  return `${code(name)}, ${shape.count} × ${text(shape.gpu)}${fallbacks}, at up to ${dollars(shape.max_usd_per_hour)} an hour`;
}

/** The dollars of a cost gate, or null if the spec rents nothing. */
export function describeRent(spec: RunSpec, config: Config): string | null {
  const usd = estimateUsd(spec, config);
  if (usd === null)
    return legsOf(spec).some(({ shape }) => shape)
      ? "The spec's `shape` has no effect: its pool is not rented."
      : null;
  const lines = rentalsOf(spec, config).map((rental) => {
    const { leg, shape } = rental;
    const busy = busyGpus(rental) ?? 0;
    const withoutGpu = leg.stages
      .filter(({ gpusPerCell }) => gpusPerCell === 0)
      .map(({ name }) => code(name));
    return sentences(
      `${count(leg.machines, "machine")} of the shape ${describeShape(rental)}.`,
      busy > shape.count && `**A cell needs ${busy} GPUs, so the job will fail its preflight.**`,
      busy > 0 &&
        busy < shape.count &&
        `Only ${busy} of its ${shape.count} GPUs can be busy, and all are paid for.`,
      withoutGpu.length > 0 &&
        `It also bills while ${withoutGpu.join(", ")} runs without a GPU, which is not in the estimate.`,
    );
  });
  return paragraphs(
    `**Rent:** about ${dollars(usd)} at the price limit, with ${OVERHEAD_HOURS * 60} minutes a machine for starting and uploading.`,
    bullets([...new Set(lines)].slice(0, MACHINES_SHOWN)),
  );
}

export function rentFacts(state: State, config: Config): Fact[] {
  const jobs = rentedJobs(state);
  const spec = specToRun(state);
  const estimate =
    spec && estimateUsd(spec, config, state.approval ? budgetOf(state).approved : spec.gpu_hours);
  const isBilling = jobs.some(({ pod }) => pod.stage === "running");
  const money = [
    jobs.length > 0 &&
      `${dollars(usdSpent(state))} spent${isBilling ? ", not counting what still runs" : ""}`,
    estimate && `the plan is about ${dollars(estimate)} at its price limit`,
  ].filter(Boolean);
  return money.length > 0 ? [{ name: "Rent", value: money.join("; ") }] : [];
}

export function machineFacts(state: State): Fact[] {
  const jobs = lastJobsOnMachines(state);
  const shown = jobs.filter(
    ({ pod }, index) =>
      pod.name && (pod.stage !== "gone" || (pod.usd > 0 && index >= jobs.length - MACHINES_SHOWN)),
  );
  return shown.map(({ pod }) => ({
    name: `Machine ${code(pod.name)}`,
    value: describePod(state, pod),
    isMachine: true,
  }));
}

export function describePod(state: State, pod: Pod): string {
  const bill = `${hours(pod.hours)} hours and ${dollars(pod.usd)}`;
  const held = heldUntil(state, pod);
  switch (pod.stage) {
    case "wanted":
    case "requested":
      return pod.takenOver ? "being started again" : "being rented";
    case "pending":
      return "waiting for capacity";
    case "running": {
      const rate = `${dollars(pod.usdPerHour ?? pod.maxUsdPerHour)} an hour since ${moment(pod.since ?? 0)}`;
      return [text(pod.hardware), rate, held && `held until ${moment(held)}`].filter(Boolean).join(", ");
    }
    case "stopped":
      return `stopped after ${bill}; its volume costs ${dollars(pod.storageUsd)} a month${pod.isDiscarded ? ", and is being deleted" : ""}`;
    case "gone":
      return `deleted after ${bill}`;
  }
}

function namesOf(jobs: readonly RentedJob[]): string {
  return jobs.map(({ id, pod }) => code(pod.name || `the machine of job ${id}`)).join(", ");
}

export function describePodNotice(
  notice: Notice & { type: "reaper-wanted" | "discarded" | "keeping" },
  state: State,
): string {
  if (notice.type === "discarded") return `${namesOf(notice.jobs)} will be deleted, with every file on it.`;
  if (notice.type === "keeping")
    return notice.keeps
      ? `A machine that this issue rents now keeps running after its job, for its pool's \`keep_hours\`. Removing \`${KEEP_LABEL}\` releases it sooner.`
      : "Rented machines are released as soon as their jobs end.";
  const open = notice.jobs.filter(({ pod }) => !isReleased(pod));
  const held = open.flatMap(({ pod }) => {
    const until = heldUntil(state, pod);
    return until !== null && until === pod.reapAt
      ? `${code(pod.name)} is held until ${moment(until)}, at ${dollars(pod.usdPerHour ?? pod.maxUsdPerHour)} an hour.`
      : [];
  });
  if (held.length > 0) return held.join(" ");
  return open.length > 0
    ? `The reaper is sent to release ${namesOf(open)}.`
    : "The run has ended. The reaper checks that it left no machine running.";
}

export function describePodAction({ do: action, job }: NextAction & { do: "discard" | "release" }): string {
  const { name, storageUsd, usdPerHour, maxUsdPerHour, stage } = job.pod;
  if (action === "discard")
    return `${job.pod.purpose ? "unless a later job goes back to it, " : ""}a writer copies what is worth keeping from the stopped machine ${code(name)}, and comments ${code(`/discard ${name}`)}. Until then its volume costs ${dollars(storageUsd)} a month.`;
  const cost =
    stage === "stopped"
      ? `${dollars(storageUsd)} a month`
      : `${dollars(usdPerHour ?? maxUsdPerHour)} an hour`;
  return `a writer looks for ${code(name)} at the provider: the reaper has not released it, and it may still cost ${cost}. The log of \`${REAPER_WORKFLOW_FILE}\` says why, and \`epm pods release\` tries again.`;
}

/** What a job that has no machine yet is waiting for. */
export function describeRenting({ pod }: RentedJob, links: Links): string {
  const run = pod.claim ? `, in ${links.run(pod.claim.run)}` : "";
  if (pod.stage === "running") return `the machine ${code(pod.name)} starts up and takes the job${run}.`;
  if (pod.takenOver)
    return `epm ${pod.stage === "pending" ? "keeps asking the provider to start" : "checks the job's inputs and starts"} the stopped machine ${code(pod.name)}${run}.`;
  return pod.stage === "pending"
    ? `the provider frees a machine of the shape ${code(pod.shape)}. epm keeps asking${run}.`
    : `epm checks the job's inputs and rents a machine of the shape ${code(pod.shape)}${run}.`;
}

/** The last job's machine was rented, and the next job will not have its files. */
export function startsOnNewMachine(state: State): boolean {
  const pod = state.jobs.at(-1)?.pod;
  if (!pod) return false;
  return (jobToFollow(state, pod.purpose, keptCommits(state))?.pod.stage ?? "gone") === "gone";
}

export function whereRunResumes(state: State): string {
  if (startsOnNewMachine(state)) return "with the unfinished cells, from their start";
  return `from where it stopped${state.jobs.at(-1)?.pod ? " if its machine can start again" : ""}`;
}

export function describeShortfall({ left, needs }: NonNullable<Place["shortfall"]>): string {
  return `a writer raises \`budget.month_usd\` in \`${CONFIG_PATH}\`, or the job waits until there is room. It may cost ${dollars(needs)}, and this month has ${dollars(left)} left.`;
}
