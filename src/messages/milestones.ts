import type { Folded } from "../pipeline/history/fold.ts";
import { usdSpent } from "../pipeline/rentals/pod-queries.ts";
import { jobResults } from "../pipeline/results/job-results.ts";
import { roundsOf } from "../pipeline/reviews/review-loop.ts";
import { budgetOf, gpuHoursUsed } from "../pipeline/state/state-queries.ts";
import type { MarkerDraft } from "../protocol/comments/markers.ts";
import { isFinal } from "../protocol/names.ts";
import type { RunResults } from "../protocol/results/run-results.ts";
import { describeDeviation } from "./plans/deviations.ts";
import { cellTable, criteriaTable, notRunTable, seedTable } from "./results/result-tables.ts";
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
  const deviations = within(
    SECTION_BYTES,
    state.deviations.map((deviation) => describeDeviation(deviation, links)),
  );
  const unlisted = state.deviations.length - deviations.length;
  return paragraphs(
    verification?.passed &&
      `**Outcome:** ${links.comment(results, "the results")} are ${links.comment(verification.comment, check)}.`,
    state.status === "done-impl" &&
      `**Outcome:** the code is done${state.cleared ? `, at ${links.commit(state.cleared.commit)}` : ""}. Merging it is up to you.`,
    ...(numbers ? within(SECTION_BYTES, headlines(numbers, links)) : []),
    state.jobs.length > 0 &&
      `**GPU-hours:** ${hours(used)} used${state.approval ? ` of ${hours(approved)} approved` : ""}${earlier > 0 ? `, and ${hours(earlier)} under earlier plans` : ""}.`,
    usdSpent(state) > 0 && `**Rent:** ${dollars(usdSpent(state))}.`,
    state.deviations.length > 0
      ? `**Deviations:**\n${bullets(deviations)}`
      : state.status !== "archived" && "**Deviations:** none.",
    unlisted > 0 && `And ${unlisted} more, further up.`,
  );
}

function headlines(whole: RunResults, links: Links): string[] {
  const last = whole.cells.at(-1)?.stage;
  const isLast = ({ stage }: { readonly stage?: string }): boolean => stage === last;
  const results = { ...whole, cells: whole.cells.filter(isLast), groups: whole.groups.filter(isLast) };
  const values =
    seedTable(results, HEADLINE_ROWS) ??
    cellTable({ ...results, cells: results.cells.slice(0, HEADLINE_ROWS) }, links);
  return [criteriaTable(results) ?? "", values, notRunTable(results) ?? ""];
}
