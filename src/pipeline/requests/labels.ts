import { type Command, command } from "../../protocol/comments/commands.ts";
import { isKeepLabel, labelValue, oneOf, STATUSES, type Status } from "../../protocol/names.ts";
import type { LabelEvent, Origin } from "../events.ts";
import type { Refusal, Request } from "../notices.ts";
import { reopenPlanning } from "../plans/plans.ts";
import { rentedJobs } from "../rentals/pod-queries.ts";
import { liveJob } from "../state/state-queries.ts";
import { STATUS_TABLE } from "../status-table.ts";
import type { StepContext } from "../step-context.ts";
import { answer, isWriter, pausedRefusal, runCommand } from "./requests.ts";

export function onLabel(context: StepContext, event: LabelEvent): void {
  const { state } = context;
  const { label, origin } = event;
  const request: Request = { form: "label", name: label, origin };
  const cap = capOfLabel(label);
  if (cap !== null || isKeepLabel(label)) {
    if (event.added === (cap === null ? state.pods.keeps : state.capLabel === cap)) return;
    if (!isWriter(context, origin)) {
      if (event.added) answer(context, request, () => ({ code: "not-a-writer" }));
    } else if (cap === null) {
      setKeeping(context, event.added);
    } else {
      state.capLabel = event.added ? cap : null;
      context.notices.push({ type: "cap-set", cap: state.capLabel });
    }
    return;
  }
  const wanted = labelValue(label, "status");
  // A removal is half of a swap, and `proposed` before any comment is how the issue was filed.
  if (wanted === null || !event.added || wanted === state.status) return;
  if (wanted === "proposed" && origin.seen === null) return;
  answer(context, request, () =>
    isWriter(context, origin)
      ? requestStatus(context, oneOf(STATUSES, wanted), origin)
      : { code: "not-a-writer" },
  );
}

export function capOfLabel(label: string): number | null {
  const value = labelValue(label, "cap");
  return value === "3" || value === "5" ? Number(value) : null;
}

function requestStatus(context: StepContext, wanted: Status | null, origin: Origin): Refusal | null {
  const { state } = context;
  if (wanted === null) return { code: "unknown-status" };
  const meant = commandMeant(context, wanted);
  if (meant) return runCommand(context, meant, origin);
  if (wanted === "planning") return pausedRefusal(context, false) ?? takeBackToPlanning(context);
  // The issue moves on by itself as soon as a condition holds, so here it does not.
  const isAhead = state.status === "blocked" || STATUSES.indexOf(wanted) > STATUSES.indexOf(state.status);
  return isAhead ? { code: STATUS_TABLE[state.status].guard } : { code: "not-next", status: state.status };
}

function commandMeant({ state }: StepContext, wanted: Status): Command | null {
  if (wanted === state.block?.from && !state.held) return command("retry");
  if (wanted === "approved") return command("approve");
  if (wanted === "blocked") return command("abort");
  if (wanted === "archived") return command("archive");
  return wanted === "done-experiment" && state.status === "awaiting-promotion" ? command("promote") : null;
}

function takeBackToPlanning(context: StepContext): Refusal | null {
  if (liveJob(context.state)) return { code: "job-running" };
  reopenPlanning(context);
  return null;
}

function setKeeping({ state, policy, notices }: StepContext, keeps: boolean): void {
  state.pods.keeps = keeps;
  for (const { pod } of rentedJobs(state))
    if (!keeps && pod.stage === "running" && pod.idleSince !== null) pod.reapAt = policy.now;
  notices.push({ type: "keeping", keeps });
}
