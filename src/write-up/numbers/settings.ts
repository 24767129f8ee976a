import { stem, wordsOf } from "./names.ts";
import type { Token } from "./tokens.ts";
import type { Vocabulary } from "./vocabulary.ts";

const BOUND =
  /(?:[<>≤≥]=?|\b(?:above|below|under|over|within|exceed(?:s|ed|ing)?|clear(?:s|ed|ing)?|cross(?:es|ed|ing)?|past|beyond|(?:short|shy|north|south) of|at (?:least|most)|(?:more|less|fewer|greater) than|up to|top|bottom)(?: the)?)$/;
const SETTING_BEFORE =
  /(?:^| )(lr|rate of decay|decay|dropout|temperature|temp|top.?[pk]|warm-?up|momentum|batch|size|rank|alpha|α|β|beta|epsilon|seeds?|steps?|epochs?|layers?|level|n|k|t|threshold|cut-?off|criterion|target|bar|chance|budget|margin|tolerance|version|python|pytorch|torch|cuda|transformers|vllm|claude|sonnet|opus|haiku|gpt|llama|gemma|gemini|qwen|mistral|phi|figure|fig|table|section|appendix|issue|pr|round|phase|(?:held|hold) out|\$)(?: (?:=|:|of|is|was|at|to|set|\(|~))*$/;
const SETTING_AFTER =
  /^(?:- |pre-?registered |bootstrap |wilson )?(cis?|confidence|credible|intervals?|threshold|cut-?off|criterion|target|bar|gate|chance|significance|level|warm-?up|dropout|split|subset|hold-?out|quantile|percentile|epochs?|(?:gpu-)?(?:hours?|hrs?|h)|min|minutes?|seconds?|days?|[gmt]i?b|of the (?:training )?data)(?: |$)/;
const LEVEL = /^(?:[\w-]+ ){0,2}(?:[cp]is?|hdi|intervals?|bands?|bounds?|confidence|credible|prediction)\b/;
const SETTING_COLUMN =
  /^(?:#|n|seeds?|cells?|runs?|lr|steps?|epochs?|rank|k|threshold|target|criterion|chance)$/i;

export function said(tokens: readonly Token[]): string {
  return tokens.map(({ kind, text }) => (kind === "code" ? "`" : text.toLowerCase())).join(" ");
}

/** A figure that describes the experiment, which a results file cannot be expected to hold. */
export function isSetting(
  tokens: readonly Token[],
  index: number,
  header: readonly Token[],
  known: Vocabulary,
): boolean {
  const amount = tokens[index]?.amount;
  const before = said(tokens.slice(Math.max(0, index - 4), index));
  const after = said(tokens.slice(index + 1, index + 5));
  if (!amount || (BOUND.test(before) && !before.endsWith("->"))) return true;
  if (amount.unit === "%" && [80, 90, 95, 99].includes(amount.value) && LEVEL.test(after)) return true;
  const measured = (word: string): boolean => wordsOf(word).some((part) => known.isMetric(part));
  const leader = SETTING_BEFORE.exec(before)?.[1];
  const column = header.length === 1 && SETTING_COLUMN.test(said(header)) ? said(header) : undefined;
  // A percentage after `seed` or `layer` is that seed's result, and not the seed.
  const counts = /^(?:seed|step|epoch|layer|level|rank|size|batch|round|phase|table)/.test(leader ?? "");
  const led =
    counts && !/^\d+(?:\.\d)?$/.test(tokens[index]?.text.replaceAll(",", "") ?? "") ? undefined : leader;
  if ([led, SETTING_AFTER.exec(after)?.[1], column].some((word) => word && !measured(word))) return true;
  if (!amount.whole || amount.unit !== "" || amount.outOf !== null) return false;
  // "The 2 new prompts" counts something that the results need not hold.
  const [next = ""] = after.split(" ");
  const isDescribed =
    /^[a-z-]{3,}$/.test(next) &&
    !measured(next) &&
    !/^(?:for|with|and|under|than|from|over|after)$/.test(next);
  if (amount.value <= 30 && isDescribed) return true;
  const noun = after
    .split(" ")
    .slice(0, 2)
    .find((word) => /^[a-z-]{3,}s$/.test(word));
  return noun !== undefined && !known.has(stem(noun));
}
