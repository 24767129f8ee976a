import { modeOf, reconcilerOf } from "../../config/roles.ts";
import { LOOP_NAMES } from "../../protocol/names.ts";
import { readFindings, readRulings } from "../../protocol/reviews/findings.ts";
import { familyOf, type Verdict } from "../../protocol/reviews/verdicts.ts";
import { shorten } from "../../protocol/text/problems.ts";
import type { Origin } from "../events.ts";
import { isAtOrAfter } from "../history/timeline.ts";
import type { Refusal } from "../notices.ts";
import { rolesOf } from "../policy.ts";
import type { StepContext } from "../step-context.ts";
import { addVerdict, awaitedJudges, LOOPS, openRound } from "./review-loop.ts";

/** A record repeats each round's findings, so it keeps their start and links to the rest. */
const FINDINGS_LENGTH = 300;

export interface Review {
  readonly role: string;
  readonly verdict: Verdict | null;
  readonly findings: string;
  readonly isBinding?: true;
}

export function receiveVerdict(context: StepContext, origin: Origin, review: Review): Refusal | null {
  const { state, policy } = context;
  const { role, verdict } = review;
  const family = familyOf(role) ?? "";
  const loop = LOOP_NAMES.find((name) => LOOPS[name].judges.includes(family));
  if (state.block?.reason === "cap" && state.block.loop === loop) {
    return { code: "past-cap", nextRound: state.block.nextRound };
  }
  const round = loop && state.status === LOOPS[loop].judging ? openRound(state, loop) : null;
  const isExpected =
    role === reconcilerOf(family)
      ? loop && awaitedJudges(state, policy, loop).includes(role)
      : modeOf(rolesOf(state, policy), role) !== "off";
  if (!round || !isExpected) return { code: "out-of-turn", status: state.status };
  if (loop === "plan" && !isAtOrAfter(origin.seen, state.plan?.shownIn ?? null))
    return { code: "plan-changed" };
  // A review in parts may have been begun before the submission that it ends after.
  if (round.comment !== null && !isAtOrAfter(origin.seen, round.comment))
    return { code: "out-of-turn", status: state.status };
  if (!verdict) return { code: "unreadable-verdict", kind: role };
  // The agent whose place a writer took may still answer.
  if (origin.actor.bot && round.verdicts.some((given) => given.role === role && given.isBinding))
    return { code: "out-of-turn", status: state.status };
  addVerdict(round, {
    role,
    ...verdict,
    comment: origin.comment,
    findings: shorten(review.findings, FINDINGS_LENGTH),
    ...(review.isBinding && { isBinding: true }),
  });
  context.notices.push({ type: "verdict", role, word: verdict.word, origin });
  return null;
}

/** A review's findings if they have ids, and otherwise its text without the headings and the verdict line. */
export function findingsIn(body: string): string {
  const listed = [
    ...readFindings(body).map(({ id, place, title }) => `${title} (${id}, ${place})`),
    ...readRulings(body).flatMap(({ id, ruling }) => (ruling === "upheld" ? `upheld ${id}` : [])),
  ];
  if (listed.length > 0) return listed.join("; ");
  const lines = body.slice(0, 4_000).split("\n");
  return lines
    .filter((line) => !/^[\s*]{0,8}(?:#|(?:binding )?verdict\b)/i.test(line))
    .join(" ")
    .replace(/\s+/g, " ")
    .trim();
}
