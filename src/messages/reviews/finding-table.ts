import type { Issue } from "../../pipeline/history/timeline.ts";
import { findingsOf } from "../../pipeline/reviews/round-findings.ts";
import type { Round } from "../../pipeline/state/state.ts";
import { type FindingHistory, followFindings } from "../../protocol/reviews/findings.ts";
import { code, sentence } from "../text/escape.ts";
import { count, paragraphs, table, within } from "../text/format.ts";

const STANDINGS: Readonly<Record<FindingHistory["standing"], string>> = {
  returning: "**Keeps returning**",
  open: "**Open**",
  fixed: "Fixed",
  dismissed: "Dismissed",
};
const TABLE_BYTES = 6_000;

/** What became of each finding that has an id. Empty if none has. */
export function findingTable(issue: Issue, rounds: readonly Round[]): string {
  const histories = followFindings(rounds.map((round) => findingsOf(issue, round)));
  if (histories.length === 0) return "";
  const rows = within(
    TABLE_BYTES,
    histories.map(({ standing, id, severity, place, title, rounds: raisedIn }) => [
      STANDINGS[standing],
      code(id),
      severity,
      code(place, 100),
      sentence(title),
      raisedIn.join(", "),
    ]),
  );
  return paragraphs(
    table(["", "Id", "Severity", "Place", "Finding", "Rounds"], rows),
    rows.length < histories.length && `And ${count(histories.length - rows.length, "more finding")}.`,
    "<sub>Fixed means that the last round did not raise it again.</sub>",
  );
}
