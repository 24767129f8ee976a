import { dump } from "js-yaml";
import type { Folded } from "../../pipeline/history/fold.ts";
import type { Issue } from "../../pipeline/history/timeline.ts";
import { markerIn } from "../../pipeline/history/whole-markers.ts";
import { jobResults } from "../../pipeline/results/job-results.ts";
import type { State } from "../../pipeline/state/state.ts";
import { parseProposals } from "../../protocol/comments/proposals.ts";
import { referencesIn, sourceTag } from "../../protocol/comments/references.ts";
import { CLEAN_RESULT_LABELS } from "../../protocol/names.ts";
import { findSpec } from "../../protocol/spec/find-spec.ts";
import { digest } from "../../protocol/text/digest.ts";
import { shorten } from "../../protocol/text/problems.ts";
import { describeDeviation } from "../plans/deviations.ts";
import { MIXED_CODE, mixedCodeLine } from "../results/result-lines.ts";
import { fence } from "../text/escape.ts";
import { bullets, Links, paragraphs } from "../text/format.ts";

// What the bot writes in the issues and pull requests that it opens.

export interface NewIssue {
  readonly title: string;
  readonly body: string;
  readonly labels: readonly string[];
  readonly tag: string;
  readonly notBefore: number;
}

/** Leaves room under GitHub's limit for what is added to it. */
const LONGEST_TEXT = 46_000;

export function pullRequest(issue: Issue): { title: string; body: string } {
  // No "fixes" or "closes": merging must not close the issue.
  const body = `The code for #${issue.number}. It is reviewed on that issue, which says when this pull request is ready. Merging it is up to you.`;
  return {
    title: shorten(`Issue ${issue.number}: ${issue.title}`, 200),
    body: paragraphs(body, sourceTag(issue.number)),
  };
}

export function reviewCheck(
  issue: Issue,
  { passed, round }: { readonly passed: boolean; readonly round: number },
): { name: string; passed: boolean; title: string; summary: string; url: string } {
  const title = `Round ${round} ${passed ? "passed" : "failed"}`;
  return {
    name: "code review",
    passed,
    title,
    summary: `The verdicts are on [issue ${issue.number}](${issue.url}).`,
    url: issue.url,
  };
}

/** The clean results that this issue's next one replaces: those that it names, and its own last one. */
export function supersededBy(issue: Issue, state: State): number[] {
  return [...new Set([referencesIn(issue.body, "Supersedes"), lastPublished(state) ?? []].flat())];
}

function lastPublished({ draft, earlierResult }: State): number | undefined {
  return draft?.published ? draft.number : earlierResult;
}

/** The clean-result issue for the newest write-up. Null if that is gone or void. */
export function cleanResult(folded: Folded): NewIssue | null {
  const { issue, state } = folded;
  const writeUp = markerIn(issue, state.attempt.writeUp?.comment, "interpretation", "analysis");
  if (!writeUp || writeUp.origin.edited === "by-another") return null;
  const heading = /^#{1,2} +(\S.*)\n*/.exec(writeUp.marker.body);
  const text = writeUp.marker.body.slice(heading?.[0].length ?? 0);
  const named = referencesIn(text, "Supersedes");
  const supersedes = supersededBy(issue, state).filter((number) => !named.includes(number));
  const whole =
    text.length > LONGEST_TEXT &&
    `${new Links(issue.url).comment(writeUp.origin.id, "The write-up")} goes on.`;
  // A published result is never reused, so the tag names the one before.
  const tag = sourceTag(issue.number, `result after ${lastPublished(state) ?? 0}`);
  const body = paragraphs(
    shorten(text, LONGEST_TEXT),
    whole,
    ...supersedes.map((number) => `Supersedes: #${number}`),
  );
  return {
    title: shorten(heading?.[1] ?? issue.title, 250),
    body: paragraphs(withDeviations(body, folded), tag),
    labels: [CLEAN_RESULT_LABELS.draft],
    tag,
    notBefore: issue.createdAt,
  };
}

/** Adds the deviations that `body` does not link to yet, and changes nothing else. */
export function withDeviations(body: string, { issue, state }: Folded): string {
  const missing = state.deviations.filter(
    ({ comment }) => comment && !body.includes(`#issuecomment-${comment})`),
  );
  const links = new Links(issue.url);
  const results = body.includes(MIXED_CODE) ? null : jobResults(issue, state);
  const mixedCode = results && mixedCodeLine(results, results.summary(), links);
  const lines = missing.slice(-12).map((deviation) => describeDeviation(deviation, links));
  if (mixedCode) lines.unshift(mixedCode);
  return lines.length === 0 ? body : paragraphs(body, "## Deviations", bullets(lines));
}

export function supersededNote(by: number): string {
  return `This result is superseded by #${by}.`;
}

/** Null if the proposal is no longer the one that was asked for. */
export function childIssue({ issue, state }: Folded, index: number): NewIssue | null {
  const list = markerIn(issue, state.followUps?.comment, "follow-ups");
  const title = state.followUps?.proposals.find((proposal) => proposal.index === index)?.title;
  const proposal = parseProposals(list?.marker.body ?? "").find(
    (found) => found.index === index && found.title === title,
  );
  if (!proposal || list?.origin.edited === "by-another") return null;
  const spec = state.plan?.spec;
  // Without a ref of its own, the child would look for a branch named after itself.
  const inherited =
    spec &&
    !findSpec(proposal.body) &&
    dump({ ...spec, ref: state.cleared?.ref ?? state.plan?.ref }, { lineWidth: -1, flowLevel: 2 });
  const tag = sourceTag(issue.number, `proposal ${digest(proposal.title).slice(0, 12)}`);
  return {
    title: proposal.title,
    body: paragraphs(
      `Parent: #${issue.number}`,
      inherited && fence(inherited.trimEnd(), "yaml epm"),
      shorten(proposal.body, LONGEST_TEXT / 2),
      tag,
    ),
    labels: [`type:${state.type ?? "experiment"}`],
    tag,
    notBefore: issue.createdAt,
  };
}
