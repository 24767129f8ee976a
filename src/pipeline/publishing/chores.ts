import type { Status } from "../../protocol/names.ts";
import { finishFiling, owedFilings } from "../campaigns/proposals.ts";
import type { RefFact } from "../policy.ts";
import { shelveWriteUp } from "../reviews/review-loop.ts";
import type { State } from "../state/state.ts";
import { isDraftCurrent } from "../state/state-queries.ts";
import { moveTo, type StepContext } from "../step-context.ts";

/**
 * Work outside the issue, whose result the record should hold. A chore starts no job, and first
 * looks for what an earlier try made, so it can be done before the record and done again.
 */
export type Chore =
  | { readonly do: "open-pull"; readonly ref: string }
  | { readonly do: "post-check"; readonly commit: string; readonly passed: boolean; readonly round: number }
  | { readonly do: "ready-pull" | "fill" | "put-back-label" | "publish"; readonly number: number }
  | { readonly do: "draft" }
  | { readonly do: "file-child"; readonly index: number }
  | {
      readonly do: "file-experiment";
      readonly comment: string;
      readonly index: number;
      readonly text: string;
    }
  | { readonly do: "file-confirmation"; readonly of: number; readonly results: string | null };

export interface ChoreResult {
  /** The issue or pull request. */
  readonly number?: number;
  /** A draft's text as it now stands, and whether that is a person's edit that was left alone. */
  readonly digest?: string;
  readonly keptEdits?: boolean;
  /** For a draft whose references were filled in: its `filledDigest`, and its `draftDigest` before. */
  readonly filled?: string;
  readonly before?: string;
  /** The references that showed something else before. Absent if nothing had to be written. */
  readonly changes?: readonly { readonly reference: string; readonly from: string; readonly to: string }[];
  readonly superseded?: readonly number[];
  /** For a campaign's experiment, whose `digest` is of its spec. */
  readonly hypothesis?: string;
  readonly commit?: string;
  /** Why it cannot be done. It is not tried again. */
  readonly refused?: string;
}

const DRAFTED_AT: readonly Status[] = ["reviewing", "awaiting-promotion", "done-experiment"];

export function wantPull(state: State, ref: string, head: RefFact): void {
  const isBranchWithNews = !head.onDefaultBranch && !head.commit.startsWith(ref);
  const isKnown = state.pull?.ref === ref && state.pull.stage !== "refused";
  if (isBranchWithNews && !isKnown) state.pull = { ref, stage: "wanted", number: null };
}

export function owedChores(state: State): Chore[] {
  if (state.held) return [];
  const { status, pull, draft } = state;
  const isDone = status === "done-experiment" || status === "done-impl";
  const owesDraft =
    DRAFTED_AT.includes(status) && Boolean(state.attempt.writeUp?.comment) && !isDraftCurrent(state);
  const chores: (Chore | false)[] = [
    pull?.stage === "wanted" && status !== "archived" && { do: "open-pull", ref: pull.ref },
    ...state.unpostedChecks.map((check) => ({ do: "post-check", ...check }) as const),
    isDone && pull?.stage === "draft" && pull.number !== null && { do: "ready-pull", number: pull.number },
    draft?.owesFill === true && { do: "fill", number: draft.number },
    owesDraft && { do: "draft" },
    draft?.strayLabel === true && { do: "put-back-label", number: draft.number },
    isDone &&
      draft !== null &&
      isDraftCurrent(state) &&
      !draft.published && { do: "publish", number: draft.number },
    ...(state.followUps?.proposals ?? []).map(
      ({ index, wanted, issue }) => wanted && issue === null && ({ do: "file-child", index } as const),
    ),
    ...owedFilings(state),
  ];
  return chores.filter((chore) => chore !== false);
}

export function isSameChore(a: Chore, b: Chore): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

export function finishChore(context: StepContext, chore: Chore, result: ChoreResult): void {
  const { state, notices } = context;
  if (!owedChores(state).some((owed) => isSameChore(owed, chore))) return;
  if (chore.do !== "fill" || result.changes) notices.push({ type: "chore-done", chore, result });
  const number = result.number ?? null;
  switch (chore.do) {
    case "open-pull":
      state.pull = { ref: chore.ref, stage: number === null ? "refused" : "draft", number };
      break;
    case "post-check":
      state.unpostedChecks = state.unpostedChecks.filter(
        ({ commit, round }) => commit !== chore.commit || round !== chore.round,
      );
      break;
    case "ready-pull":
      if (state.pull) state.pull.stage = "ready";
      break;
    case "draft":
      recordDraft(context, result);
      break;
    case "fill":
      if (state.draft) recordFill(state.draft, result);
      break;
    case "put-back-label":
      if (state.draft) state.draft.strayLabel = false;
      break;
    case "publish":
      if (state.draft) state.draft.published = true;
      break;
    case "file-experiment":
    case "file-confirmation":
      finishFiling(context, chore, result);
      break;
    case "file-child":
      for (const proposal of state.followUps?.proposals ?? []) {
        if (proposal.index === chore.index)
          Object.assign(proposal, { issue: number, wanted: number !== null });
      }
  }
}

/** A title can hide no reference, so filling one in changes the text, which is no person's edit. */
function recordFill(
  draft: NonNullable<State["draft"]>,
  { before, digest = "", filled = "" }: ChoreResult,
): void {
  for (const key of ["seen", "written"] as const) if (draft[key] === before) draft[key] = digest;
  Object.assign(draft, { filled, owesFill: false });
}

function recordDraft(context: StepContext, { number, digest = "", keptEdits, filled }: ChoreResult): void {
  const { state } = context;
  if (number === undefined) {
    // With nothing to draft from, it is as if there had been no write-up.
    state.attempt.writeUp = null;
    backToWriting(context);
    return;
  }
  if (state.draft?.published) state.earlierResult = state.draft.number;
  const earlier = state.draft?.number === number ? state.draft : null;
  state.draft = {
    number,
    from: state.attempt.writeUp?.comment ?? null,
    results: state.attempt.results,
    written: keptEdits ? (earlier?.written ?? "") : digest,
    seen: digest,
    filled: filled ?? earlier?.filled ?? "",
    owesFill: false,
    labelEvent: earlier?.labelEvent ?? null,
    strayLabel: false,
    published: false,
  };
  // What a person wrote about an earlier run must not pass as the account of this one.
  if (keptEdits && earlier && earlier.results !== state.attempt.results) backToWriting(context);
}

function backToWriting(context: StepContext): void {
  if (context.state.status === "done-experiment") return;
  shelveWriteUp(context.state);
  moveTo(context, "interpreting");
}
