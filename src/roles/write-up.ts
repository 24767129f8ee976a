import { supersededBy } from "../messages/publishing/other-issues.ts";
import { NO_TABLE } from "../messages/results/result-lines.ts";
import { code, sentence } from "../messages/text/escape.ts";
import { bullets, count, paragraphs } from "../messages/text/format.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import { currentDraft } from "../pipeline/publishing/draft-text.ts";
import { jobResults } from "../pipeline/results/job-results.ts";
import type { MarkerDraft } from "../protocol/comments/markers.ts";
import { checkResult, countsOf } from "../write-up/check.ts";
import { campaignSheet } from "../write-up/draft/campaign-sheet.ts";
import { factSheet } from "../write-up/draft/fact-sheet.ts";
import { evidenceOf } from "../write-up/issue-evidence.ts";
import type { CheckedNumber, ResultFinding } from "../write-up/types.ts";
import { verdictMarker } from "./verdict-marker.ts";

const MOST_FINDINGS = 25;

/** The fact sheet is written once for each set of results. It could only repeat itself, so revisions are a person's. */
export function interpretation({ issue, state, policy }: Folded): MarkerDraft | null {
  if (state.attempt.writeUp || state.revision) return null;
  if (state.ledger) return { kind: "interpretation", body: campaignSheet(state, state.ledger) };
  const results = jobResults(issue, state, policy.facts);
  if (!results || !state.plan?.spec) return null;
  const { plan, attempt } = state;
  const comments = {
    plan: plan.startsIn ?? plan.comment,
    results: attempt.results,
    verification: attempt.verification?.comment ?? null,
  };
  const body = factSheet({
    issue,
    parent: state.text.parent,
    supersedes: supersededBy(issue, state),
    spec: state.plan.spec,
    results,
    hasEarlierHours: state.run.baseline > 0,
    comments,
  });
  return body ? { kind: "interpretation", body } : null;
}

/** Null until the clean result is drafted. */
export function reviewerVerdict(folded: Folded): MarkerDraft | null {
  const { issue, state, policy } = folded;
  const draft = currentDraft(folded);
  if (!draft) return null;
  const results = jobResults(issue, state, policy.facts);
  const table = results?.table();
  const { banned_phrases: bannedPhrases, strict } = policy.config.result_check;
  const evidence = evidenceOf(folded);
  const check = checkResult(`# ${draft.title}\n${draft.body}`, evidence, { bannedPhrases, strict });
  const { verdict, findings, waived, numbers } = check;
  const doubtful = numbers.filter(({ status }) => status === "unconfirmed" && !strict);
  const body = paragraphs(
    bullets(findings.slice(0, MOST_FINDINGS).map(describe)),
    findings.length > MOST_FINDINGS && `And ${count(findings.length - MOST_FINDINGS, "more finding")}.`,
    verdict === "FAIL" && "To waive a finding, write `<!-- waive CODE: reason -->` on its line.",
    verdict === "PASS" && "It has the shape of a clean result.",
    evidence && `**Numbers:** ${countsOf(numbers)}.`,
    doubtful.length > 0 && "Before you promote it, compare the unconfirmed ones with the results yourself:",
    bullets(doubtful.slice(0, MOST_FINDINGS).map(describeDoubt)),
    doubtful.length > MOST_FINDINGS &&
      `And ${doubtful.length - MOST_FINDINGS} more, which \`epm check-result\` lists.`,
    !evidence && "Its numbers were not traced: no job's results are on this issue.",
    typeof table === "string" &&
      `${NO_TABLE[table]} Only the means that the results comment holds could be traced.`,
    bullets(
      waived
        .slice(0, MOST_FINDINGS)
        .map((finding) => `Waived, because ${code(finding.reason)}. ${describe(finding)}`),
    ),
  );
  return verdictMarker("reviewer-verdict", `Result check of #${draft.number}`, verdict, body);
}

function placeOf(line: number): string {
  return line === 1 ? "The title" : `Line ${line - 1}`;
}

function describe(finding: ResultFinding): string {
  return `${placeOf(finding.line)}, \`${finding.code}\`: ${sentence(finding.message.slice(0, 400))}`;
}

function describeDoubt({ line, text, source }: CheckedNumber): string {
  return `${placeOf(line)}: ${code(text, 60)}${source ? `, which may be ${code(source, 120)}` : ""}`;
}
