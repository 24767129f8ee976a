import {
  approvedLimits,
  deadlineOf,
  experimentsOf,
  heldBy,
  isUnderWay,
  mayStart,
  reservedBy,
  triedOf,
  usedBy,
} from "../../pipeline/campaigns/ledger-queries.ts";
import type { Ending, Entry, Ledger } from "../../pipeline/state/campaign-state.ts";
import type { State } from "../../pipeline/state/state.ts";
import { bestOf, type Finding, isComparable } from "../../protocol/campaigns/findings.ts";
import { figuresOf } from "../../protocol/statistics/answer.ts";
import { code, text } from "../text/escape.ts";
import { count, dollars, type Fact, hours, moment, paragraphs, table, within } from "../text/format.ts";

/** A card must fit in a comment. */
const TABLE_BYTES = 44_000;

export const ENDING_WORDS: Readonly<Record<Ending, string>> = {
  hours: "too few of its GPU-hours were left",
  dollars: "too few of its dollars were left",
  days: "its days ran out",
  stopped: "a person stopped it",
  answered: "its question was said to be answered",
  "gave-up": "too many experiments in a row failed or found nothing",
  experiments: "it had all its experiments",
};

const STAGE_WORDS: Readonly<Record<Entry["stage"], string>> = {
  preparing: "being prepared",
  waiting: "waits its turn",
  running: "under way",
  "needs-person": "waits for a person",
  failed: "failed",
  stopped: "stopped",
  finished: "finished, with no comparison",
  deleted: "deleted",
};

function figuresOfFinding(finding: Finding): ReturnType<typeof figuresOf> {
  return figuresOf({ ...finding, missing: 0, p: null });
}

function describeFinding(finding: Finding): string {
  const { difference, interval } = figuresOfFinding(finding);
  const against = finding.against && ` against ${code(finding.against)}`;
  const size = difference && ` ${difference}${interval && ` (95% interval ${interval})`}`;
  return `${finding.verdict}: ${code(finding.arm)}${against}, ${code(finding.metric, 60)}${size}${finding.isPostHoc ? ", post hoc" : ""}`;
}

/** The campaign has ended, and will give it no more hours. */
function isLeftBehind(ledger: Ledger, entry: Entry): boolean {
  return isUnderWay(entry) && entry.stage !== "running" && !mayStart(ledger, entry.confirms !== null);
}

function stageWords(ledger: Ledger, entry: Entry): string {
  if (isLeftBehind(ledger, entry)) return entry.reservations.length === 0 ? "not started" : "not finished";
  if (entry.stage === "finished" && entry.isUnanswered)
    return "finished, but its comparison could not be made";
  return STAGE_WORDS[entry.awaitsPerson ? "needs-person" : entry.stage];
}

/** What became of the experiment, and of its claim. */
export function outcomeOf(ledger: Ledger, entry: Entry): string {
  const judged = ledger.confirmations.find(({ issue }) => issue === entry.issue);
  const finding = judged ? judged.finding : entry.finding;
  const stage = stageWords(ledger, entry);
  if (!finding) return stage;
  const since = entry.stage === "finished" ? "" : ` Since then: ${stage}.`;
  const claim = judged ? (judged.holds ? " **Confirmed.**" : " **Not confirmed.**") : claimOf(ledger, entry);
  return `${describeFinding(finding)}.${claim}${since}`;
}

function claimOf(ledger: Ledger, { claim, finding }: Entry): string {
  const { confirmations, entries } = ledger;
  if (claim === null) {
    if (finding?.verdict !== "better") return "";
    const best = bestOf(confirmations)?.finding;
    const why =
      best && !isComparable(finding, best) ? "Not on the metric of the best" : "Not ahead of the best";
    return ` ${why}, so not run again.`;
  }
  if (claim === "owed") return " Not yet run on fresh seeds.";
  if (typeof claim === "object") return ` It cannot be confirmed. ${text(claim.reason, 120)}`;
  const judged = confirmations.find(({ issue }) => issue === claim);
  if (judged) return ` ${judged.holds ? "Confirmed" : "Not confirmed"} by #${claim}.`;
  const again = entries.find(({ issue }) => issue === claim);
  const isComing = again && isUnderWay(again) && !isLeftBehind(ledger, again);
  return isComing ? ` It runs again as #${claim}.` : ` Not confirmed: #${claim} has no results.`;
}

function hoursOf(entry: Entry): string {
  const [used, reserved] = [usedBy([entry]).hours, reservedBy([entry]).hours];
  const presumed = entry.reservations.some(({ isPresumed }) => isPresumed) ? ", presumed" : "";
  if (heldBy([entry]).length === 0) return hours(used) + presumed;
  return `${used > 0 ? `${hours(used)}${presumed}, and ` : ""}${hours(reserved)} reserved`;
}

/** `quote` makes a user's hypothesis safe for where the table goes. */
export function ledgerTable(
  ledger: Ledger,
  quote: (words: string) => string = text,
  bytes = TABLE_BYTES,
): string {
  if (ledger.entries.length === 0) return "";
  const rows = ledger.entries.map((entry) => [
    `#${entry.issue}`,
    entry.confirms ? `Confirmation of #${entry.confirms.issue}` : entry.hypothesis && quote(entry.hypothesis),
    hoursOf(entry),
    outcomeOf(ledger, entry),
  ]);
  const shown = within(bytes, rows.toReversed()).toReversed();
  return paragraphs(
    table(["Experiment", "Hypothesis", "GPU-hours", "Verdict"], shown),
    shown.length < rows.length &&
      `There is no room for the first ${rows.length - shown.length}. \`epm status --json\` has them all.`,
  );
}

export function comparisonsOf({ entries }: Ledger): number {
  return entries.reduce((sum, { comparisons }) => sum + comparisons, 0);
}

/** Its figures are the confirmation's, since those that picked a winner flatter it. */
export function describeBest(ledger: Ledger): string {
  const best = bestOf(ledger.confirmations);
  if (!best?.finding) return "none is confirmed";
  const { finding, of, issue } = best;
  const { mean, difference, interval } = figuresOfFinding(finding);
  const hasRivals = ledger.confirmations.filter(({ holds }) => holds).length > 1;
  return (
    `${code(finding.arm)} from #${of}, confirmed on fresh seeds in #${issue}: ${code(finding.metric, 60)} is ${mean}, which is ${difference} against ${code(finding.against)} (95% interval ${interval})` +
    (hasRivals ? ". It has the best mean of those confirmed, and was tested only against that baseline" : "")
  );
}

export function ledgerFacts(state: State): Fact[] {
  const { ledger } = state;
  const limits = approvedLimits(state);
  if (!ledger || !limits) return [];
  const [used, reserved] = [usedBy(ledger.entries), reservedBy(ledger.entries)];
  const deadline = deadlineOf(ledger, limits);
  const facts = {
    Reserved: reserved.hours > 0 && `${hours(reserved.hours)} GPU-hours`,
    "Experiments' rent":
      used.usd + reserved.usd + (limits.usd ?? 0) > 0 &&
      `${dollars(used.usd)} used${limits.usd ? ` of ${dollars(limits.usd)}` : ""}, and ${dollars(reserved.usd)} reserved`,
    "Last start": !ledger.ending && deadline !== null && moment(deadline),
    Ended: ledger.ending && ENDING_WORDS[ledger.ending],
    "Best so far": describeBest(ledger),
    "On the way": `${count(comparisonsOf(ledger), "comparison")}, in ${count(triedOf(ledger).length, "experiment")} and ${count(ledger.entries.length - experimentsOf(ledger).length, "confirmation")}`,
  };
  return Object.entries(facts).flatMap(([name, value]) => (value ? { name, value } : []));
}

/** The ledger as data, for programs. */
export function ledgerReport(state: State) {
  const { ledger } = state;
  const limits = approvedLimits(state);
  if (!ledger || !limits) return undefined;
  const best = bestOf(ledger.confirmations);
  return {
    limits,
    used: usedBy(ledger.entries),
    reserved: reservedBy(ledger.entries),
    ending: ledger.ending,
    comparisons: comparisonsOf(ledger),
    best: best ? { issue: best.of, confirmedIn: best.issue, ...best.finding } : null,
    experiments: ledger.entries.map((entry) => {
      const judged = ledger.confirmations.find(({ issue }) => issue === entry.issue || issue === entry.claim);
      return {
        issue: entry.issue,
        hypothesis: entry.hypothesis,
        stage: entry.stage,
        gpuHours: usedBy([entry]).hours,
        finding: judged?.issue === entry.issue ? judged.finding : entry.finding,
        confirms: entry.confirms?.issue ?? null,
        confirmed: judged?.holds ?? null,
      };
    }),
  };
}
