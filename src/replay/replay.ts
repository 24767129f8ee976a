import { explainRefusal } from "../messages/refusals.ts";
import type { Event, TimelineEvent } from "../pipeline/events.ts";
import { pointAtComment } from "../pipeline/history/record.ts";
import { commentsOf, type Issue } from "../pipeline/history/timeline.ts";
import { wholeEvents } from "../pipeline/history/whole-markers.ts";
import type { Refusal } from "../pipeline/notices.ts";
import { typeOf } from "../pipeline/plans/issue-changes.ts";
import type { Policy } from "../pipeline/policy.ts";
import { capOfLabel } from "../pipeline/requests/labels.ts";
import { roundsOf } from "../pipeline/reviews/review-loop.ts";
import { WRITE_UP_STAGES } from "../pipeline/reviews/submissions.ts";
import { initialState, type Round, type State } from "../pipeline/state/state.ts";
import { effectiveStatus, isExperiment } from "../pipeline/state/state-queries.ts";
import { STATUS_TABLE } from "../pipeline/status-table.ts";
import { step } from "../pipeline/step.ts";
import { command } from "../protocol/comments/commands.ts";
import { isFinal, LOOP_NAMES, type LoopName, STATUSES, type Status } from "../protocol/names.ts";
import { asMeant, kindOf, launchedVariant, policyFor } from "./assumptions.ts";
import { inferRoles } from "./infer-roles.ts";

export interface Violation {
  readonly comment: number;
  readonly code: string;
  readonly message: string;
}

export interface Audit {
  readonly issue: number;
  readonly status: Status;
  readonly steps: { comment: number; status: Status; kinds: string[] }[];
  readonly rounds: { loop: LoopName; round: number; outcome: Round["outcome"] }[];
  /** The gates that the history went past. */
  readonly findings: Violation[];
  /** What the bot would not have counted, where nothing came of it. */
  readonly notes: Violation[];
}

/** The status that the work must have reached, for anyone to post this. Verdicts prove nothing. */
const EXPERIMENT_PROOF: Readonly<Record<string, Status>> = {
  launch: "running",
  results: "running",
  failure: "running",
  interpretation: "interpreting",
  analysis: "interpreting",
};
const CODE_CHANGE_PROOF: Readonly<Record<string, Status>> = { "test-verdict": "testing" };
const COMMON_PROOF: Readonly<Record<string, Status>> = {
  gate: "gate-pending",
  plan: "planning",
  "experiment-implementation": "implementing",
};

const GATES: readonly string[] = ["no-approval", "no-review", "past-cap", "unverified-uploads"];

/** Hears every state that a replay passes through. `comment` counts from 1, and is 0 for the issue as filed. */
export type Observer = (state: State, policy: Policy, comment: number) => void;

/** Steps a history through the live bot's rules. Where they refuse what plainly happened, it notes that and follows on. */
export function replay(issue: Issue, observe: Observer = () => {}): Audit {
  const experiment = (typeOf(issue.labels, "experiment") ?? "experiment") === "experiment";
  const events = commentsOf(issue).map((comment) =>
    wholeEvents(issue, comment).map((event) => asMeant(event, experiment)),
  );
  const kinds = events.map((said) => said.map(kindOf).filter((kind) => kind !== "reply"));
  // The first entry is for the issue as it was filed.
  const policies = inferRoles([[], ...kinds]).map(policyFor(issue));
  const auditor = new Auditor(issue, policies[0] as Policy, observe);
  const steps = events.map((said, index) => {
    auditor.turnTo(index + 1, policies[index + 1] as Policy);
    for (const event of said) auditor.follow(event);
    return { comment: index + 1, status: auditor.state.status, kinds: kinds[index] ?? [] };
  });
  const { state, rounds, findings, notes } = auditor;
  return { issue: issue.number, status: state.status, steps, rounds: [...rounds.values()], findings, notes };
}

class Auditor {
  state: State;
  readonly rounds = new Map<string, Audit["rounds"][number]>();
  readonly findings: Violation[] = [];
  readonly notes: Violation[] = [];
  private comment = 0;

  constructor(
    private readonly issue: Issue,
    private policy: Policy,
    private readonly observe: Observer,
  ) {
    const capLabel = issue.labels.map(capOfLabel).find((cap) => cap !== null) ?? null;
    this.state = { ...initialState(issue.number), capLabel };
    this.step({ type: "text" });
  }

  turnTo(comment: number, policy: Policy): void {
    this.comment = comment;
    this.policy = policy;
  }

  follow(event: TimelineEvent): void {
    const kind = kindOf(event);
    if (kind === "done") {
      this.finish();
      return;
    }
    const wasBlocked = this.state.block !== null;
    let refusal = this.step(event);
    // A resubmission can itself fail the round that was left undecided, and so hit the cap.
    const { block } = this.state;
    const isSubmission = ["plan", "experiment-implementation", "interpretation", "analysis"].includes(kind);
    if (isSubmission && !wasBlocked && block?.reason === "cap")
      refusal = { code: "past-cap", nextRound: block.nextRound };
    // Each waiver passes a status, so this ends.
    for (let tries = 0; refusal && tries < STATUSES.length; tries++) {
      const excused = this.excuse(event, kind, refusal);
      if (!excused) break;
      refusal = this.step(excused);
    }
    if (refusal && refusal.code !== "near-miss") this.note(this.notes, refusal, kind);
  }

  /** Waives what stood in the event's way and returns the event to step again, or null if the refusal stands. */
  private excuse(event: TimelineEvent, kind: string, refusal: Refusal): TimelineEvent | null {
    const { state } = this;
    if (isFinal(state.status)) return null;
    // A written plan's variants cannot always be told, but their names are short: `b`, `2`.
    const namesVariant = refusal.code === "unknown-variant" && refusal.name.length <= 2;
    if (event.type === "command" && (refusal.code === "needs-approve-large" || namesVariant)) {
      if (refusal.code === "needs-approve-large") this.note(this.findings, refusal, kind);
      return {
        ...event,
        command:
          refusal.code === "unknown-variant"
            ? command(event.command.verb)
            : { ...event.command, verb: "approve-large" },
      };
    }
    if (event.type === "command" && refusal.code === "variant-required") {
      return {
        ...event,
        command: command(event.command.verb, launchedVariant(this.issue, refusal.names) ?? refusal.names[0]),
      };
    }
    if (kind === "results" && WRITE_UP_STAGES.includes(state.status)) {
      // The history has newer results than the ones that were verified.
      this.step({ type: "waiver", to: "running" });
      return event;
    }
    if (refusal.code === "job-only" && state.plan) {
      // Nothing was dispatched here, so the author's word is all there is.
      this.state = { ...state, plan: { ...state.plan, spec: null } };
      return event;
    }
    const approvesPlan = kind.startsWith("approve") && state.plan !== null && !state.block;
    const proofs = { ...COMMON_PROOF, ...(isExperiment(state) ? EXPERIMENT_PROOF : CODE_CHANGE_PROOF) };
    const proven = approvesPlan ? "plan-pending" : Object.hasOwn(proofs, kind) ? proofs[kind] : undefined;
    const lead = proven ? STATUSES.indexOf(proven) - STATUSES.indexOf(effectiveStatus(state)) : -1;
    if (lead < 0 || (lead === 0 && !state.block)) return null;
    this.waive(kind);
    return event;
  }

  private finish(): void {
    const { status, block, loops } = this.state;
    if (isFinal(status)) return;
    if (block) this.waive("done");
    const isRejected =
      this.state.status === "implementing" && loops["code-review"].past.at(-1)?.outcome === "fail";
    if (isRejected || ["plan-pending", "code-reviewing", "uploading"].includes(this.state.status))
      this.waive("done");
    this.step({ type: "waiver", to: isExperiment(this.state) ? "done-experiment" : "done-impl" });
  }

  private waive(kind: string): void {
    const { status, block, plan } = this.state;
    const guard = STATUS_TABLE[status === "planning" && !plan ? "plan-pending" : status].guard;
    const refusal: Refusal =
      block?.reason === "cap" ? { code: "past-cap", nextRound: block.nextRound } : { code: guard };
    if (GATES.includes(refusal.code)) this.note(this.findings, refusal, kind);
    if (status === "plan-pending" && plan?.variants.length) {
      // No approval chose a variant, so only the launch can say whose hours count.
      const launched = launchedVariant(
        this.issue,
        plan.variants.map(({ name }) => name),
      );
      const gpuHours = plan.variants.find(({ name }) => name === launched)?.gpuHours ?? null;
      this.state = { ...this.state, plan: { ...plan, gpuHours } };
    }
    this.step({ type: "waiver" });
  }

  private note(list: Violation[], refusal: Refusal, kind: string): void {
    const verb = list === this.findings ? "have stopped" : "not have counted";
    list.push({
      comment: this.comment,
      code: refusal.code,
      message: `epm would ${verb} this \`${kind}\`. ${explainRefusal(refusal)}`,
    });
  }

  private step(event: Event): Refusal | undefined {
    const { state, outcome } = step(this.state, event, this.policy, this.issue);
    // There are no running jobs, so nothing waits for one.
    this.state = { ...state, jobs: [] };
    pointAtComment(this.state, commentsOf(this.issue)[this.comment - 1]?.id ?? "0");
    this.observe(this.state, this.policy, this.comment);
    for (const notice of outcome)
      if (notice.type === "judged") this.count(notice.loop, notice.number, notice.round);
    for (const loop of LOOP_NAMES) {
      const rounds = roundsOf(state, loop);
      const last = rounds.at(-1);
      if (last) this.count(loop, rounds.length, last);
    }
    return outcome.find((notice) => notice.type === "refused")?.refusal;
  }

  private count(loop: LoopName, round: number, { comment, outcome }: Round): void {
    this.rounds.set(`${loop} ${round} ${comment}`, { loop, round, outcome });
  }
}
