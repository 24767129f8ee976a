import { code } from "../../messages/text/escape.ts";
import type { Ranking, Summary } from "../../protocol/results/summary.ts";
import type { Answer } from "../../protocol/statistics/answer.ts";
import { withSpread } from "../../protocol/statistics/rounding.ts";

const LONGEST = 170;

/** The finding. Where names would make it too long, it does without them. */
export function titleOf({ answer, rankings: [lead] }: Summary): string {
  const finding = (name: (text: string, instead: string) => string): string => {
    if (answer) return `${ofAnswer(answer, name)}${answer.postHoc.length > 0 ? ", post hoc" : ""}`;
    return lead ? ofRanking(lead, name) : "No arm can be ranked";
  };
  // A name that is only a number would read as a reported one.
  const named = finding((text, instead) =>
    /\p{L}/u.test(text) && !/^[-+\d.]/.test(text.trim()) ? code(text) : instead,
  );
  const fitting = named.length <= LONGEST ? named : finding((_, instead) => instead);
  return `# ${fitting.replace(/^\p{Ll}/u, (letter) => letter.toUpperCase())} (LOW confidence)`;
}

type Name = (text: string, instead: string) => string;

function ofAnswer({ metric: own, problem, hasBest, arms: [first], verdicts }: Answer, name: Name): string {
  const metric = name(own, "the metric");
  if (problem !== undefined) return `The comparison on ${metric} could not be made`;
  if (hasBest && first) {
    const rival = verdicts.baseline > 0 ? name(first.against ?? "", "the baseline") : "every other arm";
    return `${name(first.label, "one arm")} beats ${rival} on ${metric}`;
  }
  const lost = verdicts.incomplete > 0 ? ", and some are incomplete" : "";
  if (verdicts.baseline === 0 || verdicts.better > 0) return `No arm is clearly the best on ${metric}${lost}`;
  const rest = verdicts.unclear + verdicts.incomplete;
  if (rest + verdicts.worse === 0) return `Every arm is within the margin of the baseline on ${metric}`;
  if (rest + verdicts.same === 0) return `Every arm is worse than the baseline on ${metric}`;
  return `No arm clearly beats the baseline on ${metric}${lost}`;
}

function ofRanking({ metric: own, goal, arms, whole, extremes }: Ranking, name: Name): string {
  const metric = name(own, "value");
  if (!extremes) return `No arm has a mean ${metric} over all its seeds`;
  const end = goal === "max" ? "highest" : "lowest";
  const leader = extremes[end];
  if (arms === 1) return `${leader.n > 1 ? "The mean" : "The run's"} ${metric} is ${withSpread(leader)}`;
  if (whole === 1) return `Only ${name(leader.arm, "one arm")} has a mean ${metric} over all its seeds`;
  const among = whole < arms ? " among the arms that kept every seed" : "";
  if (leader.ties + 1 === whole)
    return `The mean ${metric} is the same in every arm${whole < arms ? " that kept its seeds" : ""}`;
  const who = leader.ties > 0 ? "several arms share" : `${name(leader.arm, "one arm")} has`;
  return `${who} the ${end} mean ${metric}${among}, untested`;
}
