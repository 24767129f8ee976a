import { comparisonsOf, describeBest, ENDING_WORDS, ledgerTable } from "../../messages/campaigns/ledger.ts";
import { code, fence } from "../../messages/text/escape.ts";
import { bullets, count, hours, paragraphs } from "../../messages/text/format.ts";
import { experimentsOf, triedOf, usedBy } from "../../pipeline/campaigns/ledger-queries.ts";
import type { Ledger } from "../../pipeline/state/campaign-state.ts";
import type { State } from "../../pipeline/state/state.ts";
import { budgetOf } from "../../pipeline/state/state-queries.ts";
import { bestOf } from "../../protocol/campaigns/findings.ts";

/** The draft is cut beyond 46,000 characters. */
const TABLE_BYTES = 36_000;

/** A campaign's clean result, from its ledger alone. */
export function campaignSheet(state: State, ledger: Ledger): string {
  const best = bestOf(ledger.confirmations);
  const experiments = experimentsOf(ledger);
  const tried = count(triedOf(ledger).length, "experiment");
  const finished = experiments.filter(({ stage }) => stage === "finished");
  const winners = finished.filter(({ finding }) => finding?.verdict === "better");
  const confirmed = ledger.confirmations.filter(({ holds }) => holds);
  const untested = winners.filter(
    ({ issue, claim }) => claim !== null && !ledger.confirmations.some(({ of }) => of === issue),
  );
  const claim = best?.finding
    ? `${code(best.finding.arm, 70)} has better ${code(best.finding.metric, 50)} than ${code(best.finding.against, 70)}, on fresh seeds too`
    : `No improvement was confirmed in ${tried}`;
  const funnel = { Joined: experiments, Finished: finished, "Had a winner": winners, Confirmed: confirmed };
  const boxes = Object.entries(funnel).map(([name, { length }], at) => `S${at}["${name}: ${length}"]`);
  return `${paragraphs(
    `# ${claim} (LOW confidence)`,
    "## TL;DR",
    "### Background",
    `This is what campaign #${state.issue} found. Its question is in that issue.`,
    "### Methodology",
    `It made ${count(comparisonsOf(ledger), "comparison")}, in ${tried} and their confirmations. A winner counts only if it won again on fresh seeds. It ended because ${ENDING_WORDS[ledger.ending ?? "answered"]}.`,
    "### Results",
    fence(`flowchart LR\n  ${boxes.join(" --> ")}`, "mermaid"),
    "**Main takeaways:**",
    bullets([
      best
        ? `The best is ${describeBest(ledger)}.`
        : "No winner was confirmed. That does not show that none of the ideas helps.",
      ...(untested.length > 0
        ? [
            `These won once and have no results on fresh seeds, so they are not claimed: ${untested.map(({ issue }) => `#${issue}`).join(", ")}.`,
          ]
        : []),
    ]),
    "**Confidence: LOW** because these numbers were computed mechanically and no person has interpreted them.",
    "### Next steps",
    bullets(["Read the experiments behind the ledger, and work out how much confidence they deserve."]),
    "## Source issues",
    bullets([`Source: #${state.issue}`]),
    "## Setup",
    `GPU-hours for #${state.issue}: ${hours(usedBy(ledger.entries).hours)} used, ${hours(budgetOf(state).approved)} approved. Each experiment's issue has its spec and its commit.`,
    "## Sample outputs",
    "Each experiment's own write-up has them.",
    "## Headline numbers",
    ledgerTable(ledger, code, TABLE_BYTES) || "No experiment joined.",
    "Caveats:",
    bullets([
      "A row shows an experiment's leading arm. Its interval is not corrected for having been picked.",
      "Fresh seeds do not make fresh data: every experiment may have been tuned on one evaluation set.",
    ]),
    "## Artifacts",
    bullets(["Each experiment's issue links to its verified files."]),
  )}\n`;
}
