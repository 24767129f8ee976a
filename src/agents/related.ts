import { dump } from "js-yaml";
import { fence } from "../messages/text/escape.ts";
import { paragraphs } from "../messages/text/format.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import { readHistory } from "../pipeline/history/history.ts";
import { commentsOf } from "../pipeline/history/timeline.ts";
import { isTrusted } from "../pipeline/policy.ts";
import { withoutInvisible } from "../protocol/text/visible-text.ts";
import type { Sources } from "./brief.ts";
import { shown, trustedComment } from "./trusted-text.ts";

const MOST_ISSUES = 6;
const LONGEST_TEXT = 8_000;

/** The parent, and the issues that writers have named, each with what it ran and what it found. */
export function related({ folded }: Sources): string {
  const { issue, state } = folded;
  const isAuthorTrusted = isTrusted(folded.policy, issue.author);
  const texts = [
    isAuthorTrusted ? shown(issue.body) : "",
    ...commentsOf(issue).map(({ id }) => trustedComment(folded, id)),
  ];
  const named = [...texts.join("\n").matchAll(/(?<![\w&/])#([1-9]\d{0,8})\b/g)].map(([, digits]) =>
    Number(digits),
  );
  const numbers = new Set([...(state.text.parent === null ? [] : [state.text.parent]), ...named]);
  numbers.delete(issue.number);
  return paragraphs(...[...numbers].slice(0, MOST_ISSUES).map((number) => describe(folded, number)));
}

function describe(folded: Folded, number: number): string {
  const { facts, app } = folded.policy;
  const other = facts.issue(number);
  if (!other || !isTrusted(folded.policy, other.author)) return "";
  const theirs = readHistory(other, app).record?.state;
  const spec = theirs?.approval && theirs.plan?.spec;
  const result = theirs?.draft && facts.issue(theirs.draft.number);
  const relation = number === folded.state.text.parent ? ", the parent" : "";
  return paragraphs(
    `## #${number}${relation}: ${withoutInvisible(other.title)}`,
    theirs && `Its status is \`${theirs.status}\`.`,
    shown(other.body, LONGEST_TEXT),
    spec &&
      shown(`Its approved spec:\n\n${fence(dump(spec, { lineWidth: -1 }).trimEnd(), "yaml")}`, LONGEST_TEXT),
    theirs?.cleared && `Its commit: ${theirs.cleared.commit}`,
    result && shown(`Its result, #${result.number}: ${result.title}\n\n${result.body}`, LONGEST_TEXT),
  );
}
