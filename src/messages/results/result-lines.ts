import { RESULTS_BRANCH } from "../../protocol/names.ts";
import type { NoTable } from "../../protocol/results/read-results.ts";
import type { RunHeader } from "../../protocol/results/run-results.ts";
import type { Summary } from "../../protocol/results/summary.ts";
import { code, text } from "../text/escape.ts";
import { bullets, count, hours, type Links, paragraphs, share } from "../text/format.ts";

export const NO_TABLE: Readonly<Record<NoTable, string>> = {
  "not-pushed": `The whole table could not be pushed to the \`${RESULTS_BRANCH}\` branch.`,
  gone: `The whole table is no longer on the \`${RESULTS_BRANCH}\` branch.`,
  changed: `The table on the \`${RESULTS_BRANCH}\` branch is not the one that the job wrote, so it was not used.`,
};

const CUT =
  "**Nothing is ranked.** The results comment holds only part of this run, and its whole `results.json` could not be read.";

/** What a reader must know before any mean. */
export function warningOf({ incomplete, isCut }: Summary): string | null {
  if (isCut) return CUT;
  if (incomplete.count === 0) return null;
  const lines = incomplete.shown.map(
    ({ arm, metric, n, seeds, lost }) =>
      `${code(arm)} has ${code(metric)} for ${share(n, seeds, "seeds")} (${lost.join(", ")}).`,
  );
  return paragraphs(
    "**Some arms lost seeds.** An arm is not ranked by a metric that it lacks for any seed.",
    bullets(lines),
    lines.length < incomplete.count &&
      `That lists ${share(lines.length, incomplete.count, "arms")} that lost seeds.`,
  );
}

/** As in "at commit A", or "at 2 commits: 12 cells at A, 1 cell at B". Empty where that is not known. */
export function atCommits({ commits }: Summary, links: Links): string {
  const [first] = commits.shown;
  if (!first) return "";
  if (commits.count === 1) return ` at commit ${links.commit(first.commit)}`;
  const parts = commits.shown.map(
    ({ commit, cells }) => `${count(cells, "cell")} at ${links.commit(commit)}`,
  );
  return ` at ${commits.count} commits: ${parts.join(", ")}${parts.length < commits.count ? " and others" : ""}`;
}

function isOneCode({ commit }: RunHeader, { commits }: Summary): boolean {
  return commits.shown.every((made) => made.commit === commit || made.sameCode);
}

export function mixedCodeWarning(run: RunHeader, summary: Summary): string | null {
  return isOneCode(run, summary)
    ? null
    : "**Some cells were kept from before a fix.** If the fix changes the numbers, they are not comparable.";
}

export const MIXED_CODE = "Cells from other code";

/** A deviation, where any cell was made by another commit than the one that ended the run. */
export function mixedCodeLine(run: RunHeader, summary: Summary, links: Links): string | null {
  if (isOneCode(run, summary)) return null;
  return `${MIXED_CODE}: the run ended at ${links.commit(run.commit)}, and its cells were made${atCommits(summary, links)}.`;
}

export function noteLines({ notes }: Summary): string[] {
  const lines = notes.shown.map(
    ({ text: note, cell, cells }) =>
      `${code(cell)}${cells > 1 ? ` and ${count(cells - 1, "more cell")}` : ""}: ${text(note, 600)}`,
  );
  return lines.length < notes.count
    ? [...lines, `And ${count(notes.count - lines.length, "more note")}.`]
    : lines;
}

export function hoursLine({ gpuHours: { job, used, approved } }: RunHeader): string {
  const own = used > job ? `, ${hours(job)} of them by this job` : "";
  return `**GPU-hours:** ${hours(used)} used of ${hours(approved)} approved${own}.`;
}

export function figureList({ published }: RunHeader, links: Links): string[] {
  return (published?.figures ?? []).map(
    (path) =>
      `![${text(path.split("/").slice(2).join("/"), 120)}](${links.rawFile(published?.commit ?? "", path)})`,
  );
}
