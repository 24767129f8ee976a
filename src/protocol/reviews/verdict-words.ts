// Reads a verdict from the start of a piece of text.

export interface Vocabulary {
  readonly passes: readonly string[];
  readonly fails: readonly string[];
}

export interface Verdict {
  readonly word: string;
  readonly passed: boolean;
}

interface Lead {
  readonly verdict: Verdict;
  /** In capitals, which sets it apart from the ordinary words "run", "pass" and "concerns". */
  readonly shouted: boolean;
  readonly rest: string;
}

export function leadingWord(text: string, vocabulary: Vocabulary): Lead | null {
  const match =
    /^(?!\W{0,8}(?:\[ \]|☐))(?::\w+:|[^\p{L}\p{N}~]){0,20}([a-z]+)(?![a-z0-9]|[-_](?!with)[a-z])/iu.exec(
      text,
    );
  const said = match?.[1]?.toUpperCase();
  const word = [...vocabulary.passes, ...vocabulary.fails].find((known) =>
    [known, `${known}ED`, `${known}D`].some((form) => form === said),
  );
  if (!match || !word) return null;
  const verdict = { word, passed: vocabulary.passes.includes(word) };
  return { verdict, shouted: said === match[1], rest: text.slice(match[0].length) };
}

const ASIDES = /\([^()]*\)|\p{Extended_Pictographic}|[\uFE0F✓✗\]]/gu;
const NEGATION =
  /^\s*(?:\?|(?:is |was )?(?:not|denied|withheld)\b|[:,—–-]+\s*(?:no|not yet|not granted)[.!]?$)/i;
const CONDITION = /\?|\b(?:if|once|when|unless|provided|pending|would|only|after (?!fix|re-))/i;

/** The value of a `Verdict:` line, or null if it is a template or negated. */
export function statedValue(text: string, vocabulary: Vocabulary): Verdict | null {
  const lead = leadingWord(text, vocabulary);
  if (!lead) return null;
  const rest = lead.rest.replace(ASIDES, "");
  const [, separator, other = ""] = /^[>\s]*([/|,]|or\b|vs\b)(.*)/i.exec(rest) ?? [];
  const alternative = leadingWord(other, vocabulary);
  if (
    (alternative && (separator !== "," || alternative.shouted)) ||
    NEGATION.test(rest) ||
    /^\s*\(not yet\)/i.test(lead.rest)
  )
    return null;
  return endOfArrowChain(lead, vocabulary) ?? lead.verdict;
}

/** Outside a `Verdict:` line, "Pass the seed through", "Passed: 380" and "Run 2" are not verdicts. */
export function standaloneValue(text: string, vocabulary: Vocabulary): Verdict | null {
  const lead = leadingWord(text, vocabulary);
  if (!lead) return null;
  const endsClause = /^\s*(?:$|with\b|[(,.;!—–→]|-+\s|\p{Extended_Pictographic})/iu.test(lead.rest);
  const goesOn =
    lead.shouted &&
    /^(?::(?!\s*\d)|\s+(?:on|after|due|because|for|at|in)\b|\s*(?:[/|?]|[-=]+>|or\b))/.test(lead.rest);
  return endsClause || goesOn ? statedValue(text, vocabulary) : null;
}

/** "FAIL → fixed → PASS" ends in a result. "MODIFY → run 3 seeds" and "FAIL → PASS if fixed" end in a remark. */
function endOfArrowChain(first: Lead, vocabulary: Vocabulary): Verdict | null {
  const withoutInnerArrows = first.rest
    .replace(/[➜⟶➡]/g, "→")
    .replace(/\([^()]*\)/g, (aside) => aside.replace(/[→⇒>]/g, ""));
  const [gap = "", ...links] = withoutInnerArrows.split(/→|⇒|-{1,2}>|=>/);
  if (!/^\s*(?:with [a-z ]{1,30})?$/i.test(gap.replace(ASIDES, ""))) return null;
  let end: Verdict | null = null;
  for (const link of links) {
    const lead = leadingWord(link, vocabulary);
    const isResult = lead && (lead.shouted || !/\w/.test(lead.rest.replace(ASIDES, "")));
    // A condition keeps a pass from counting. It never turns a failure into one.
    if (isResult && !(lead.verdict.passed && CONDITION.test(lead.rest))) end = lead.verdict;
    if (!/^[\w -]{1,40}$/.test(link.replace(ASIDES, "").trim()) || CONDITION.test(link)) break;
  }
  return end;
}
