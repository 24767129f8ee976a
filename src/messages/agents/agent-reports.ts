import type { AgentFailure, AgentJob, Amount } from "../../pipeline/state/agent-state.ts";
import type { MarkerDraft } from "../../protocol/comments/markers.ts";
import { AGENT_KINDS } from "../../protocol/names.ts";
import { logFence, sentence } from "../text/escape.ts";
import { details, type Links, paragraphs } from "../text/format.ts";
import { sanitize } from "../text/sanitize.ts";
import { describeAmount, FAILURE_WORDS, who } from "./agent-lines.ts";

// What an agent's job posts.

export interface CallReport {
  readonly job: string;
  readonly run: string;
  readonly agent: string;
  readonly role: string;
  readonly spent: Amount;
}

export function agentLaunchMarker(job: AgentJob, run: string, links: Links): MarkerDraft {
  return {
    kind: AGENT_KINDS.launch,
    attributes: { job: job.id, run, role: job.role, agent: job.agent },
    body: `${who(job)} has started, in ${links.run(run)}.`,
  };
}

function attributesOf({ job, run, agent, spent }: CallReport): Record<string, string> {
  return { job, run, agent, minutes: spent.minutes.toFixed(4), usd: spent.usd.toFixed(4) };
}

export function answerMarker(
  draft: MarkerDraft,
  call: CallReport,
  extra: Record<string, string>,
): MarkerDraft {
  return { ...draft, attributes: { ...draft.attributes, ...extra, ...attributesOf(call) } };
}

export function agentFailureMarker(
  {
    cause,
    message,
    log,
  }: { readonly cause: AgentFailure["cause"]; readonly message: string; readonly log: string },
  call: CallReport,
  links: Links,
): MarkerDraft {
  const advice = { time: "`budget.agent_call.minutes`", dollars: "`budget.agent_call.usd`" }[cause as string];
  return {
    kind: AGENT_KINDS.failure,
    attributes: { cause, ...attributesOf(call) },
    body: paragraphs(
      `${who(call)} ${FAILURE_WORDS[cause]}, after ${describeAmount(call.spent)}, in ${links.run(call.run)}.`,
      advice && `If it needs more, raise ${advice} in the config.`,
      message && `Reason: ${sentence(message)}`,
      log && details(cause === "invalid" ? "Its last answer" : "The last lines", sanitize(logFence(log), "")),
    ),
  };
}
