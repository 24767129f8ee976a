import type { Folded } from "../pipeline/history/fold.ts";
import { usdSpent } from "../pipeline/rentals/pod-queries.ts";
import { jobResults } from "../pipeline/results/job-results.ts";
import { roundsOf } from "../pipeline/reviews/review-loop.ts";
import { budgetOf, gpuHoursUsed } from "../pipeline/state/state-queries.ts";
import type { MarkerDraft } from "../protocol/comments/markers.ts";
import { isFinal } from "../protocol/names.ts";
import type { Summary } from "../protocol/results/summary.ts";
import { describeBest } from "./campaigns/ledger.ts";
import { describeDeviation } from "./plans/deviations.ts";
import { opening } from "./results/answer-lines.ts";
import { mixedCodeLine } from "./results/result-lines.ts";
import { cellTable, criteriaTable, seedTable, unfinishedTable } from "./results/result-tables.ts";
import { findingTable } from "./reviews/finding-table.ts";
import { LOOP_TITLES, roundTable } from "./reviews/rounds.ts";
import { bullets, dollars, hours, type Links, paragraphs, within } from "./text/format.ts";

const HEADLINE_ROWS = 8;
const SECTION_BYTES = 4_000;

/** Reaching a cap, going quiet and finishing are markers, so that agents can wait for them. */
export function milestoneMarker(folded: Folded, happened: string, links: Links): MarkerDraft | null {
  const { state, notices } = folded;
  if (state.block?.reason === "cap" && notices.some(({ type }) => type === "blocked")) {
    const { loop } = state.block;
    return {
      kind: "abort",
      body: paragraphs(
        `## ${LOOP_TITLES[loop]} reached its cap`,
        happened,
        roundTable(roundsOf(state, loop), links),
        findingTable(folded.issue, roundsOf(state, loop)),
      ),
    };
  }
  if (
    isFinal(state.status) &&
    notices.some((notice) => notice.type === "moved" && notice.to === state.status)
  ) {
    return {
      kind: "done",
      body: paragraphs(
        state.status === "archived" ? "## Archived" : "## Done",
        happened,
        summary(folded, links),
      ),
    };
  }
  return notices.some(({ type }) => type === "stale")
    ? { kind: "stale", body: paragraphs("## The run has gone quiet", happened) }
    : null;
}

function summary({ state, issue }: Folded, links: Links): string {
  const { results, verification } = state.attempt;
  const check = verification?.attested ? "attested by hand" : "verified by hash";
  const numbers = verification?.passed ? jobResults(issue, state) : null;
  const { approved, used } = budgetOf(state);
  const earlier = gpuHoursUsed(state) - used;
  const mixedCode = numbers && mixedCodeLine(numbers, numbers.summary(), links);
  const all = [
    ...(mixedCode ? [mixedCode] : []),
    ...state.deviations.map((one) => describeDeviation(one, links)),
  ];
  const deviations = within(SECTION_BYTES, all);
  const unlisted = all.length - deviations.length;
  return paragraphs(
    verification?.passed &&
      `**Outcome:** ${links.comment(results, "the results")} are ${links.comment(verification.comment, check)}.`,
    state.status === "done-impl" &&
      `**Outcome:** the code is done${state.cleared ? `, at ${links.commit(state.cleared.commit)}` : ""}. Merging it is up to you.`,
    state.ledger && `**Best:** ${describeBest(state.ledger)}.`,
    ...(numbers ? within(SECTION_BYTES, headlines(numbers.summary(), links)) : []),
    (state.jobs.length > 0 || state.ledger !== undefined) &&
      `**GPU-hours:** ${hours(used)} used${state.approval ? ` of ${hours(approved)} approved` : ""}${earlier > 0 ? `, and ${hours(earlier)} under earlier plans` : ""}.`,
    usdSpent(state) > 0 && `**Rent:** ${dollars(usdSpent(state))}.`,
    all.length > 0
      ? `**Deviations:**\n${bullets(deviations)}`
      : state.status !== "archived" && "**Deviations:** none.",
    unlisted > 0 && `And ${unlisted} more, further up.`,
  );
}

function headlines(numbers: Summary, links: Links): string[] {
  const last = numbers.stages.at(-1);
  const values = last && (seedTable(last, HEADLINE_ROWS) ?? cellTable(last, links, HEADLINE_ROWS));
  return [!numbers.isCut && opening(numbers), criteriaTable(numbers), values, unfinishedTable(numbers)].map(
    (part) => part || "",
  );
}
