import type { LoopName, Status } from "../protocol/names.ts";
import type { Problem } from "../protocol/text/problems.ts";
import type { Origin } from "./events.ts";
import type { Pause } from "./policy.ts";
import type { Chore, ChoreResult } from "./publishing/chores.ts";
import type { RentedJob } from "./rentals/pod-queries.ts";
import type { AgentFailure, AgentJob } from "./state/agent-state.ts";
import type { Ending, Entry } from "./state/campaign-state.ts";
import type { Reaper } from "./state/pod-state.ts";
import type { Block, Failure, Job, Plan, Round, State, Submission } from "./state/state.ts";

/** The conditions of the status table. */
export type Guard =
  | "not-clear"
  | "no-gate"
  | "no-plan"
  | "no-approval"
  | "no-review"
  | "no-tests"
  | "no-results"
  | "unverified-uploads"
  | "no-write-up"
  | "no-final-review"
  | "not-promoted"
  | "blocked"
  | "finished";

/** Reason codes are public: they appear in comments and records. */
export type Refusal =
  | { readonly code: Guard | Pause }
  | {
      readonly code:
        | "not-a-writer"
        | "bot-command"
        | "edited"
        | "void"
        | "over-budget"
        | "too-many-drops"
        | "job-running"
        | "job-only"
        | "campaign-plan"
        | "not-the-proposer";
    }
  | { readonly code: "wrong-status" | "out-of-turn" | "not-next"; readonly status: Status }
  | {
      readonly code:
        | "unknown-status"
        | "plan-changed"
        | "not-an-approver"
        | "self-approval"
        | "no-commit"
        | "no-machine"
        | "no-follow-ups";
    }
  | { readonly code: "variant-required"; readonly names: readonly string[] }
  | { readonly code: "hot-fix-too-large"; readonly lines: number | null; readonly limit: number }
  | { readonly code: "unknown-proposal"; readonly index: number }
  | { readonly code: "needs-approve-large"; readonly gpuHours: number | null }
  | { readonly code: "needs-extend-large"; readonly more: number; readonly gpuHours: number }
  | { readonly code: "unknown-cell"; readonly name: string; readonly example: string }
  | { readonly code: "past-cap" | "wrong-round"; readonly nextRound: number }
  | { readonly code: "unknown-variant" | "no-such-ref" | "branch-moved"; readonly name: string }
  | { readonly code: "bad-arguments" | "near-miss"; readonly usage: string }
  | { readonly code: "unreadable-verdict"; readonly kind: string };

export interface Request {
  readonly form: "command" | "label" | "marker";
  readonly name: string;
  readonly origin: Origin;
}

export type CampaignNotice =
  | { readonly type: "hours-asked"; readonly campaign: number; readonly hours: number | null }
  | { readonly type: "hours-reserved"; readonly campaign: number; readonly hours: number }
  | {
      readonly type: "hours-returned";
      readonly campaign: number;
      readonly reserved: number;
      readonly used: number;
    }
  | { readonly type: "campaign-stopped"; readonly campaign: number }
  | { readonly type: "campaign-misfit" }
  | { readonly type: "hours-granted"; readonly issue: number; readonly hours: number }
  | { readonly type: "ledger-changed"; readonly issue: number; readonly from: Entry["stage"] }
  | { readonly type: "campaign-ending"; readonly ending: Ending }
  | { readonly type: "proposals-left-out"; readonly count: number };

/** What a step has to tell people. A step with any notice is settled by a record. */
export type Notice =
  | CampaignNotice
  | { readonly type: "accepted"; readonly request: Request }
  | { readonly type: "refused"; readonly request: Request; readonly refusal: Refusal }
  | { readonly type: "moved"; readonly from: Status; readonly to: Status }
  | { readonly type: "blocked"; readonly block: Block }
  | {
      readonly type: "plan-received";
      readonly plan: Plan;
      readonly borrowedSpec: string | null;
      readonly previous: State["lastPlan"];
      /** What a written plan does not mention. */
      readonly lacks: readonly string[];
    }
  | {
      readonly type: "approved";
      readonly plan: Plan;
      readonly variant: string | null;
      readonly automatic: boolean;
    }
  | { readonly type: "hot-fixed"; readonly commit: string; readonly lines: number; readonly limit: number }
  | { readonly type: "bad-options"; readonly problems: readonly Problem[] }
  | { readonly type: "already-filed"; readonly index: number; readonly issue: number }
  | { readonly type: "chore-done"; readonly chore: Chore; readonly result: ChoreResult }
  | {
      readonly type: "submitted";
      readonly loop: LoopName;
      readonly number: number;
      readonly work: Submission;
    }
  | {
      readonly type: "judged";
      readonly loop: LoopName;
      readonly number: number;
      readonly cap: number;
      readonly round: Round;
    }
  | { readonly type: "verdict"; readonly role: string; readonly word: string; readonly origin: Origin }
  | { readonly type: "job-wanted" | "job-cancelled" | "job-goes-on"; readonly job: Job }
  | { readonly type: "job-waits" | "job-overdue" | "job-expired" | "job-ended"; readonly job: Job }
  | { readonly type: "reaper-wanted"; readonly job: Reaper; readonly jobs: readonly RentedJob[] }
  | { readonly type: "discarded"; readonly jobs: readonly RentedJob[] }
  | { readonly type: "keeping"; readonly keeps: boolean }
  | { readonly type: "extended"; readonly more: number }
  | { readonly type: "dropped"; readonly titles: readonly string[] }
  | { readonly type: "run-continues"; readonly failure: Failure }
  | { readonly type: "run-failed"; readonly failure: Failure; readonly count: number; readonly limit: number }
  | { readonly type: "agent-wanted" | "agent-overdue" | "agent-cancelled"; readonly job: AgentJob }
  | { readonly type: "agent-ended"; readonly job: AgentJob; readonly failure: AgentFailure | null }
  | { readonly type: "no-proposals"; readonly block: Block }
  | { readonly type: "verified"; readonly attested: boolean }
  | { readonly type: "branch-ahead"; readonly ref: string; readonly head: string; readonly pinned: string }
  | { readonly type: "deferred"; readonly what: "plan" | "implementation" }
  | { readonly type: "cap-set"; readonly cap: number | null }
  | { readonly type: "adopted"; readonly status: Status }
  | {
      readonly type:
        | "agents-wait"
        | "approval-lapsed"
        | "plan-withdrawn"
        | "spec-edited"
        | "edit-ignored"
        | "held"
        | "released"
        | "started-afresh"
        | "card-replaced"
        | "draft-edited"
        | "amendment-noted"
        | "stale"
        | "help";
    };
