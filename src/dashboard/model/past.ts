import { roundsOf } from "../../pipeline/reviews/review-loop.ts";
import type { Round, State } from "../../pipeline/state/state.ts";
import { budgetOf } from "../../pipeline/state/state-queries.ts";
import { LOOP_NAMES, type LoopName, type Status } from "../../protocol/names.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";

/** A status that the issue came to rest at. `at` is 0 where the source has no times. */
export interface Move {
  readonly status: Status;
  readonly at: number;
  readonly comment: string | null;
}

export interface NumberedRound {
  readonly loop: LoopName;
  readonly number: number;
  readonly round: Round;
}

/** Hours that an approval or an extension added, or that a cheaper variant took away. */
export interface Grant {
  readonly at: number;
  readonly hours: number;
  readonly spec: RunSpec | null;
}

/** Why an event did not count, or which gate it went past. */
export interface Objection {
  readonly kind: "refused" | "skipped";
  readonly code: string;
  /** Markdown. */
  readonly reason: string;
}

/** What the engine's states say, taken in order. The newest alone is too little: a new approval restarts its counts. */
export class Past {
  readonly moves: Move[] = [];
  readonly grants: Grant[] = [];
  readonly rounds = new Map<string, NumberedRound>();
  /** By event. An event that was accepted has an empty list. */
  readonly objections = new Map<string, Objection[]>();
  /** The clean results that were drafted for it. Their own text can lose the tag that says so. */
  readonly drafts = new Set<number>();
  private approved: { digest: string; hours: number } | null = null;

  see(state: State, at: number, comment: string | null): void {
    if (this.moves.at(-1)?.status !== state.status) this.moves.push({ status: state.status, at, comment });
    if (state.draft) this.drafts.add(state.draft.number);
    for (const loop of LOOP_NAMES) {
      for (const [index, round] of roundsOf(state, loop).entries())
        this.rounds.set(`${loop} ${round.serial} ${round.comment}`, { loop, number: index + 1, round });
    }
    const approved = state.approval && { digest: state.approval.digest, hours: budgetOf(state).approved };
    const before = approved?.digest === this.approved?.digest ? (this.approved?.hours ?? 0) : 0;
    // A campaign's hours are counted as its experiments are approved.
    if (approved && approved.hours !== before && !state.ledger)
      this.grants.push({ at, hours: approved.hours - before, spec: state.plan?.spec ?? null });
    this.approved = approved;
  }

  answer(event: string, objection: Objection | null): void {
    this.objections.set(event, [...(this.objections.get(event) ?? []), ...(objection ? [objection] : [])]);
  }
}
