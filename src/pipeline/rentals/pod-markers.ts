import { oneOf, POD_KINDS, RENTAL_REFUSALS } from "../../protocol/names.ts";
import { readVerdict } from "../../protocol/reviews/verdicts.ts";
import type { MarkerEvent } from "../events.ts";
import { amountIn } from "../runs/attributes.ts";
import type { Pod } from "../state/pod-state.ts";
import { isReleased, type RentedJob } from "./pod-queries.ts";

/** How long the run's own last job gets to release the machine, before the reaper is sent anyway. */
const RELEASE_TIME = 10 * 60_000;

/** What a marker of a rented job says about its machine. It counts whether or not the job's results do. */
export function followMachine(job: RentedJob, event: MarkerEvent): void {
  const { pod } = job;
  const { marker, origin } = event;
  const { run = "" } = marker.attributes;
  if (origin.comment === null) return;
  if (marker.kind === POD_KINDS.stopped || marker.kind === POD_KINDS.terminated) {
    noteRelease(pod, event);
    return;
  }
  // Only the run that won ever says more than its request, so its other markers stand in for a deleted one.
  if (/^\d{1,20}$/.test(run)) pod.claim ??= { comment: origin.comment, run, at: origin.at };
  if (pod.claim?.run !== run || pod.isPassedOn) return;
  // Only a job whose admission was lost with its record can rent while it seems to wait.
  job.waits = false;
  noteRental(pod, event);
  noteWork(pod, event);
  // A marker that shows up late must not leave a machine unwatched.
  if (pod.sawEnd && !isReleased(pod)) pod.reapAt ??= origin.at;
}

function noteRental(pod: Pod, { marker, origin }: MarkerEvent): void {
  const { machine = "", hardware = "", usd_per_hour } = marker.attributes;
  if (/^epm-[a-z0-9-]{1,60}$/.test(machine)) pod.name = machine;
  const awaitsRestart = pod.stage === "stopped" && pod.billedAt === null;
  if (pod.stage === "wanted" || awaitsRestart) pod.stage = "requested";
  if (pod.stage !== "requested" && pod.stage !== "pending") return;
  if (marker.kind === POD_KINDS.pending) pod.stage = "pending";
  if (marker.kind === POD_KINDS.provisioned) {
    pod.hardware = hardware.slice(0, 80).replaceAll("_", " ");
    pod.usdPerHour = amountIn(usd_per_hour);
  }
  if (marker.kind === POD_KINDS.provisioned || marker.kind === "launch") {
    pod.stage = "running";
    pod.since = origin.at;
  }
}

function noteWork(pod: Pod, { marker, origin }: MarkerEvent): void {
  const { kind, attributes } = marker;
  if (kind === "launch" && pod.holds === "no-launch") pod.holds = "files";
  if (!["results", "upload-verification", "step-completed", "failure", "preflight"].includes(kind)) return;
  const isVerified =
    kind === "step-completed" || (kind === "upload-verification" && readVerdict(marker)?.passed === true);
  if (attributes.untouched !== "true") pod.holds = isVerified ? "nothing" : "files";
  // A job that started no cell says nothing of what earlier ones left.
  else if (pod.holds === "files" && !pod.takenOver) pod.holds = "nothing";
  const failedOnIt = kind === "preflight" && pod.stage === "running";
  if (pod.takenOver && (failedOnIt || attributes.stopped === "not-restarted")) pod.wasNoUse = true;
  const wasRefused = kind === "preflight" || oneOf(RENTAL_REFUSALS, attributes.stopped) !== null;
  if (wasRefused && pod.holds === "no-launch" && pod.stage !== "running") pod.stage = "gone";
  pod.idleSince ??= origin.at;
  if (!isReleased(pod)) pod.reapAt ??= origin.at + RELEASE_TIME;
}

function noteRelease(pod: Pod, { marker, origin }: MarkerEvent): void {
  if (pod.isPassedOn) return;
  const isGone = marker.kind === POD_KINDS.terminated;
  pod.stage = isGone ? "gone" : "stopped";
  // The run and the reaper can both say it, and one of them may have found nothing left to price.
  pod.hours = Math.max(pod.hours, amountIn(marker.attributes.hours) ?? 0);
  pod.usd = Math.max(pod.usd, amountIn(marker.attributes.usd) ?? 0);
  if (pod.usd > 0 || !isGone) pod.billedAt ??= origin.at;
  pod.name ||= marker.attributes.machine?.slice(0, 64) ?? "";
  if (isReleased(pod)) Object.assign(pod, { reapAt: null, tries: 0 });
  else pod.reapAt ??= origin.at;
}
