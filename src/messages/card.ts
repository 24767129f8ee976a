import type { Folded } from "../pipeline/history/fold.ts";
import { CARD_TAG } from "../pipeline/history/history.ts";
import { hideIgnored } from "../pipeline/history/outsiders.ts";
import { summaryOf, type TrackStep } from "./issue-summary.ts";
import { factTable, paragraphs } from "./text/format.ts";

export const DUPLICATE_CARD = "The status card is further up.";

/** A function of the state alone, and never of the time, so it is edited only when something changed. */
export function statusCard(folded: Folded): string {
  const { status, track, blockedBy, next, facts, ledger } = summaryOf(folded);
  return paragraphs(
    `${CARD_TAG}\n### Status: \`${status}\``,
    track.map(drawStep).join(" · "),
    blockedBy,
    next,
    factTable(facts),
    ledger,
    "<sub>epm keeps this card up to date. Comment `/help` for the commands.</sub>",
    hideIgnored(folded.ignored),
  );
}

function drawStep({ title, progress }: TrackStep): string {
  return { done: `✓ ${title}`, current: `**▶ ${title}**`, stopped: `**■ ${title}**`, ahead: title }[progress];
}
