import { modeOf } from "../../config/roles.ts";
import { NO_CAMPAIGN } from "../../protocol/campaigns/limits.ts";
import { referencesIn, sourceOf } from "../../protocol/comments/references.ts";
import { ISSUE_TYPES, type IssueType, isFinal, labelValues, oneOf } from "../../protocol/names.ts";
import { checkSpec } from "../../protocol/spec/check-spec.ts";
import { findSpec } from "../../protocol/spec/find-spec.ts";
import { digest } from "../../protocol/text/digest.ts";
import { failed } from "../../protocol/text/problems.ts";
import type { Origin } from "../events.ts";
import { isEngine, sameActor } from "../history/timeline.ts";
import { isWriter } from "../requests/requests.ts";
import { isCampaign, isExperiment, isPastApproval, liveJob } from "../state/state-queries.ts";
import { type StepContext, tellOnce } from "../step-context.ts";
import { campaignIn, onIssueSpecEdited, specIn } from "./plans.ts";

/** Null when the labels name no known type, or several. Without one, the type is that which the text implies. */
export function typeOf(labels: readonly string[], implied: IssueType | null): IssueType | null {
  const values = labelValues(labels, "type");
  const known = values.flatMap((value) => oneOf(ISSUE_TYPES, value) ?? []);
  if (known.length === 0) return values.length === 0 ? implied : null;
  return known.length === 1 ? (known[0] ?? null) : null;
}

const MISTYPED = failed({
  line: 1,
  message: "This has a campaign's limits, but not its type.",
  fix: "Give it the label `type:campaign`, and no other type.",
});

export function observeText(context: StepContext): void {
  const { state, policy, issue } = context;
  if (isFinal(state.status)) return;
  const found = findSpec(issue.body);
  const checked = specIn(issue.body, policy);
  const limits = campaignIn(issue.body, policy);
  const type = typeOf(issue.labels, limits ? "campaign" : checked && "experiment");
  const read =
    type === "campaign"
      ? (limits ?? (checked?.ok === false ? checked : NO_CAMPAIGN))
      : limits
        ? MISTYPED
        : checked;
  const problems = read?.ok === false ? [...read.problems] : [];
  const campaign = referencesIn(issue.body, "Campaign").find((number) => number !== state.issue);
  const isFromCampaign = isEngine(issue.author, policy.app) && sourceOf(issue.body) === campaign;
  const before = state.text;
  state.text = {
    digest: digest([issue.body, type, problems]),
    specDigest: limits
      ? digest(limits.ok ? [limits.value.campaign, type] : limits.problems)
      : found && digest(found.ok ? found.value.spec : found.problems),
    problems,
    parent: referencesIn(issue.body, "Parent").find((number) => number !== state.issue) ?? null,
    ...(campaign !== undefined && { campaign, ...(isFromCampaign && { isFromCampaign }) }),
  };
  // Once the clarifier is done, labels that name no single type change nothing.
  const isOpen = !isPastApproval(state) && (type !== null || state.status === "proposed");
  const [wasExperiment, wasCampaign] = [isExperiment(state), isCampaign(state)];
  if (isOpen || state.type === null) state.type = type;
  if (before.digest === "" || before.digest === state.text.digest) return;
  if (state.clarify.verdict === "blocking") state.clarify.verdict = null;
  // Otherwise an author without write access could set agents to work with every edit.
  if (state.agents.leave === "given" && !isPastApproval(state)) state.agents.leave = "unasked";
  // The type decides whether a job runs at all, so the plan must be shown again.
  const changesWhatRuns =
    state.plan !== null &&
    !isPastApproval(state) &&
    (wasExperiment !== isExperiment(state) || wasCampaign !== isCampaign(state));
  // An edit can make or mend a mistake, such as a `#` in a command, and leave what YAML reads the same.
  const involvesMistake =
    state.plan?.specFromIssue &&
    !isPastApproval(state) &&
    (state.plan.problems.length > 0 || checkSpec(issue.body)?.ok === false);
  if (before.specDigest !== state.text.specDigest || changesWhatRuns || involvesMistake)
    onIssueSpecEdited(context, changesWhatRuns);
}

export function observeOpenness(context: StepContext, closed: boolean): void {
  const { state } = context;
  const job = liveJob(state);
  if (closed && job) tellOnce(context, `closed:${job.id}`, { type: "job-goes-on", job });
  state.closed = closed;
}

/** An ordinary comment matters only as the answer to the clarifier's question. */
export function onAnswer(context: StepContext, origin: Origin): void {
  const { state } = context;
  const mode = modeOf(context.policy.config.roles, "clarify");
  // An agent is shown only what writers say.
  const isAuthorsAnswer = mode !== "agent" && sameActor(origin.actor, context.issue.author);
  if (!isAuthorsAnswer && !isWriter(context, origin)) return;
  // The built-in would only repeat itself after the first answer.
  if (state.clarify.answered && mode === "builtin") return;
  state.clarify = { ...state.clarify, verdict: null, answered: true };
}
