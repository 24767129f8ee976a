import { dump } from "js-yaml";
import { describeMisfit } from "../messages/campaigns/campaign-lines.ts";
import { ledgerFacts, ledgerReport, ledgerTable } from "../messages/campaigns/ledger.ts";
import { fence } from "../messages/text/escape.ts";
import { bullets, factTable, paragraphs } from "../messages/text/format.ts";
import { missesInARow } from "../pipeline/campaigns/campaign.ts";
import { deadlineOf, experimentsOf, isUnderWay } from "../pipeline/campaigns/ledger-queries.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import { readHistory } from "../pipeline/history/history.ts";
import { OVERRUN } from "../pipeline/runs/budget.ts";
import type { Entry } from "../pipeline/state/campaign-state.ts";
import { spellOutInvisible, withoutInvisible } from "../protocol/text/visible-text.ts";
import type { Sources } from "./brief.ts";
import { cut } from "./trusted-text.ts";

const SPECS_SHOWN = 4;

/** A campaign's ledger and what is left, in words for a model and as JSON for a script. */
export function ledger({ folded }: Sources): string {
  const { state, policy } = folded;
  const report = ledgerReport(state);
  if (!state.ledger || !report) return "";
  const { limits, used, reserved } = report;
  const unreserved = Math.max(0, limits.gpu_hours - used.hours - reserved.hours);
  const deadline = deadlineOf(state.ledger, limits);
  const left = {
    gpuHours: unreserved,
    largestExperiment: Math.min(limits.per_experiment ?? unreserved, unreserved / OVERRUN),
    experiments: limits.experiments - experimentsOf(state.ledger).length,
    places: Math.max(0, (limits.at_once ?? 1) - state.ledger.entries.filter(isUnderWay).length),
    misses: limits.give_up_after - missesInARow(state.ledger),
    days: deadline === null ? null : Math.max(0, deadline - policy.now) / 86_400_000,
  };
  return paragraphs(
    withoutInvisible(paragraphs(factTable(ledgerFacts(state)), ledgerTable(state.ledger))),
    "The same as data, with what is `left`. `largestExperiment` is the most `gpu_hours` that can start now, and `misses` is how many more in a row may fail or find nothing.",
    fence(spellOutInvisible(JSON.stringify({ left, ...report })), "json"),
    state.ledger.question.repeats !== undefined &&
      "Your last answer started nothing, and nothing is under way. Propose an experiment, or say that the question is answered.",
    state.ledger.unfiled &&
      `Some of your last proposals could not be filed:\n\n${withoutInvisible(bullets(state.ledger.unfiled))}`,
    ...experimentsOf(state.ledger)
      .slice(-SPECS_SHOWN)
      .map((entry) => specOf(folded, entry)),
  );
}

/** Only a spec that the campaign proposed, or that somebody approved. */
function specOf({ policy }: Folded, { issue: number, filed }: Entry): string {
  const issue = policy.facts.issue(number);
  const theirs = issue && readHistory(issue, policy.app).record?.state;
  if (!theirs?.plan?.spec || !(theirs.approval || (filed && !issue?.editedAt))) return "";
  const spec = dump(
    { ...theirs.plan.spec, ref: theirs.cleared?.ref ?? theirs.plan.spec.ref },
    { lineWidth: -1, flowLevel: 2 },
  );
  return paragraphs(
    `The spec of #${number}:`,
    fence(cut(spellOutInvisible(spec.trimEnd()), 6_000), "yaml"),
    describeMisfit(theirs),
  );
}
