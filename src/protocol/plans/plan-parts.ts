import type { RunSpec } from "../spec/run-spec.ts";

/** What a written plan does not seem to state. It is only ever a note, so mentioning the word is enough. */
export function missingFromPlan(
  text: string,
  hasCost: boolean,
  spec: RunSpec | null,
  isExperiment: boolean,
): string[] {
  const stated: [string, boolean][] = [
    ["a goal", /\b(?:goals?|aims?|objectives?|purpose|research question)\b/i.test(text)],
    ["a hypothesis", !isExperiment || /\b(?:hypothes[ie]s|predictions?|we (?:expect|predict))\b/i.test(text)],
    ["a cost in GPU-hours", !isExperiment || hasCost],
    [
      "success criteria",
      Boolean(spec?.criteria) || /\b(?:success(?:ful)?|succeeds|acceptance)\b/i.test(text),
    ],
    [
      "kill criteria",
      !isExperiment || /\b(?:kill|abandon|falsif\w+|stop(?:ping)? (?:if|when|rule|criteri\w+))\b/i.test(text),
    ],
  ];
  return stated.filter(([, isStated]) => !isStated).map(([name]) => name);
}
