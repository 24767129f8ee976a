import { dump } from "js-yaml";
import { hypothesisOf } from "../../pipeline/campaigns/entries.ts";
import { campaignLabel, filedDigest } from "../../pipeline/campaigns/ledger-queries.ts";
import type { FilingChore } from "../../pipeline/campaigns/proposals.ts";
import type { Folded } from "../../pipeline/history/fold.ts";
import { readHistory } from "../../pipeline/history/history.ts";
import { markerIn } from "../../pipeline/history/whole-markers.ts";
import type { ChoreResult } from "../../pipeline/publishing/chores.ts";
import { jobResults } from "../../pipeline/results/job-results.ts";
import { confirmationOf } from "../../protocol/campaigns/confirmation.ts";
import { withCompare } from "../../protocol/campaigns/limits.ts";
import { parseProposals } from "../../protocol/comments/proposals.ts";
import { sourceTag } from "../../protocol/comments/references.ts";
import { NEXT_EXPERIMENTS } from "../../protocol/names.ts";
import { checkSpec } from "../../protocol/spec/check-spec.ts";
import { findSpec, withoutFencedBlocks } from "../../protocol/spec/find-spec.ts";
import { digest } from "../../protocol/text/digest.ts";
import { shorten } from "../../protocol/text/problems.ts";
import type { NewIssue } from "../publishing/other-issues.ts";
import { fence } from "../text/escape.ts";
import { paragraphs } from "../text/format.ts";

const LONGEST_TEXT = 20_000;

interface Filing {
  readonly issue: NewIssue;
  readonly result: ChoreResult;
}

interface Content {
  readonly title: string;
  readonly words: string;
  readonly source: string;
  /** Tells it from the campaign's other experiments. */
  readonly key: string;
  readonly commit?: string;
}

/** Text says why it cannot be filed. */
export function experimentToFile(folded: Folded, chore: FilingChore): Filing | string {
  const content = chore.do === "file-experiment" ? proposed(folded, chore) : confirming(folded, chore);
  if (typeof content === "string") return content;
  const { number, createdAt } = folded.issue;
  const { title, words, source, key, commit } = content;
  const tag = sourceTag(number, key);
  // Its own words come last, so that none of them can pose as the tag or the spec.
  const body = paragraphs(
    `Campaign: #${number}`,
    tag,
    fence(source, "yaml epm"),
    shorten(words, LONGEST_TEXT),
  );
  const found = checkSpec(body);
  const [problem] = found?.ok === false ? found.problems : [];
  if (!found?.ok)
    return `Its run spec cannot be used${problem?.key ? `, at ${problem.key}` : ""}. ${problem?.message ?? ""} ${problem?.fix ?? ""}`;
  return {
    issue: { title, body, labels: ["type:experiment", campaignLabel(number)], tag, notBefore: createdAt },
    result: { digest: filedDigest(found.value.spec), hypothesis: hypothesisOf({ title, body }), commit },
  };
}

function proposed(
  { issue, state }: Folded,
  chore: FilingChore & { do: "file-experiment" },
): Content | string {
  const list = markerIn(issue, chore.comment, NEXT_EXPERIMENTS);
  const proposal = parseProposals(list?.marker.body ?? "").find((one) => digest(one).startsWith(chore.text));
  if (!proposal) return "The proposal was changed or deleted.";
  const found = findSpec(proposal.body);
  if (!found?.ok) return `Proposal ${chore.index} has no valid run spec in a fence marked yaml epm.`;
  const { campaign } = state.plan ?? {};
  const { spec, source } = found.value;
  return {
    title: proposal.title,
    words: withoutFencedBlocks(proposal.body),
    source: campaign?.compare && !spec.compare ? withCompare(source, campaign) : source,
    key: `experiment ${chore.comment} ${chore.index}`,
  };
}

function confirming(
  { state, policy }: Folded,
  { of, results }: FilingChore & { do: "file-confirmation" },
): Content | string {
  const issue = policy.facts.issue(of);
  const theirs = issue && readHistory(issue, policy.app).record?.state;
  const table =
    issue && theirs?.attempt.results === results && jobResults(issue, theirs, policy.facts)?.table();
  if (!table || typeof table === "string" || !theirs?.plan?.spec) return "Its results can no longer be read.";
  if (table.commit !== theirs.cleared?.commit) return "Its results are not of its reviewed commit.";
  const serial = state.ledger?.entries.filter(({ confirms }) => confirms).length ?? 0;
  const spec = confirmationOf(theirs.plan.spec, table, serial);
  if (typeof spec === "string") return spec;
  return {
    title: `Confirm #${of} on fresh seeds`,
    words: `The winner of #${of} and its baseline run again, at the same commit. The campaign counts a new best only if it wins here too.`,
    source: dump(spec, { lineWidth: -1, flowLevel: spec.stages ? 4 : 2, noRefs: true }).trimEnd(),
    key: `confirmation ${of} ${results}`,
    commit: table.commit,
  };
}
