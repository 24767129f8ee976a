import { modeOf, type Roles, reconcilerOf, reviewersOf } from "../../config/roles.ts";
import { LOOP_NAMES, type LoopName, type Status } from "../../protocol/names.ts";
import { familyOf } from "../../protocol/reviews/verdicts.ts";
import { type Policy, rolesOf } from "../policy.ts";
import type { Judgement, Round, State, Submission } from "../state/state.ts";
import { block, moveTo, type StepContext } from "../step-context.ts";

export interface LoopRule {
  /** The role that submits, and that a failed round returns to. */
  readonly author: string;
  /** Each family judges a different thing, so all must pass. */
  readonly judges: readonly string[];
  readonly writing: Status;
  readonly judging: Status;
  /** A failure here also takes back the submission that this other loop passed. */
  readonly reopens?: LoopName;
}

export const LOOPS: Readonly<Record<LoopName, LoopRule>> = {
  plan: { author: "plan", judges: ["consistency", "lit-review"], writing: "planning", judging: "planning" },
  "code-review": {
    author: "experiment-implementation",
    judges: ["code-review"],
    writing: "implementing",
    judging: "code-reviewing",
  },
  tests: {
    author: "experiment-implementation",
    judges: ["test-verdict"],
    writing: "implementing",
    judging: "testing",
    reopens: "code-review",
  },
  interpretation: {
    author: "interpretation",
    judges: ["interp-critique"],
    writing: "interpreting",
    judging: "interpreting",
  },
  "final-review": {
    author: "interpretation",
    judges: ["reviewer-verdict"],
    writing: "interpreting",
    judging: "reviewing",
    reopens: "interpretation",
  },
};

export function capOf(state: State, policy: Policy, loop: LoopName): number {
  return state.capLabel ?? policy.config.caps[loop];
}

/** A round is a submission that got at least one verdict. */
export function roundsOf(state: State, loop: LoopName): Round[] {
  const { past, current } = state.loops[loop];
  return current && current.verdicts.length > 0 ? [...past, current] : past;
}

export function openRound(state: State, loop: LoopName): Round | null {
  const { current } = state.loops[loop];
  return current?.outcome === "open" ? current : null;
}

/** Puts the present submission aside. One that a reviewer has failed stays failed, so resubmitting early saves no round. */
export function withdraw(context: StepContext, loop: LoopName): void {
  const round = openRound(context.state, loop);
  if (round?.verdicts.some((verdict) => !verdict.passed)) failRound(context, loop, round);
  else shelve(context.state, loop);
}

function shelve(state: State, loop: LoopName): void {
  state.loops[loop] = { ...state.loops[loop], past: roundsOf(state, loop), current: null, accepted: false };
}

export function shelveWriteUp(state: State): void {
  shelve(state, "interpretation");
  shelve(state, "final-review");
}

/** Opens a round on `work`, unless the loop is at its cap. */
export function submit(context: StepContext, loop: LoopName, work: Submission): void {
  withdraw(context, loop);
  if (context.state.block?.reason === "cap" && context.state.block.loop === loop) return;
  const { past, granted } = context.state.loops[loop];
  // The block itself can be left by other ways than an override, such as archiving and reviving.
  if (
    past.at(-1)?.outcome === "fail" &&
    past.length >= Math.max(granted, capOf(context.state, context.policy, loop))
  ) {
    block(context, { reason: "cap", from: LOOPS[loop].writing, loop, nextRound: past.length + 1 });
    return;
  }
  const { comment, ref, commit } = work;
  const serial = ++context.state.submissions;
  context.state.loops[loop].current = {
    serial,
    comment,
    ref,
    commit,
    verdicts: [],
    outcome: "open",
    misses: [],
  };
}

export function addVerdict(round: Round, verdict: Judgement): void {
  round.verdicts = [...round.verdicts.filter(({ role }) => role !== verdict.role), verdict];
}

/** An extra reviewer is asked once more before the round goes on without it. */
const MISSES_TO_ABSENCE = 2;

export function absentFrom({ misses, verdicts }: Round): string[] {
  const isAbsent = (role: string): boolean =>
    misses.filter((missed) => missed === role).length >= MISSES_TO_ABSENCE &&
    !verdicts.some((given) => given.role === role);
  return [...new Set(misses)].filter(isAbsent);
}

export function markAbsent(round: Round, role: string): void {
  round.misses.push(...Array<string>(MISSES_TO_ABSENCE).fill(role));
}

/** A second reviewer, with a first who could decide alone. */
export function isExtraJudge(state: State, policy: Policy, role: string): boolean {
  const family = familyOf(role);
  if (!family || role === family || role === reconcilerOf(family)) return false;
  return modeOf(rolesOf(state, policy), family) !== "off";
}

/** The reviewers that a round can do without: extra ones, once their family's first has spoken. */
export function dispensableJudges(state: State, policy: Policy, loop: LoopName): string[] {
  const round = openRound(state, loop);
  const decided = LOOPS[loop].judges.filter((family) => round?.verdicts.some(({ role }) => role === family));
  return awaitedJudges(state, policy, loop).filter((role) =>
    decided.some((family) => role.startsWith(`${family}-`) && role !== reconcilerOf(family)),
  );
}

export function judgingLoop(state: State): LoopName | undefined {
  return LOOP_NAMES.find((name) => LOOPS[name].judging === state.status);
}

interface Tally {
  readonly awaited: string[];
  readonly passed: boolean;
}

function tallyFamily(round: Round, family: string, roles: Roles): Tally {
  const verdictOf = (role: string): Judgement | undefined =>
    round.verdicts.find((verdict) => verdict.role === role);
  const awaited = reviewersOf(roles, family).filter(
    (role) => !verdictOf(role) && !absentFrom(round).includes(role),
  );
  const reconciler = reconcilerOf(family);
  // A verdict that was given stands even if its role has since been switched off.
  const given = round.verdicts.filter(({ role }) => role.startsWith(family) && role !== reconciler);
  const isSplit = given.some(({ passed }) => passed) && given.some(({ passed }) => !passed);
  if (awaited.length > 0 || !isSplit || given.some(({ isBinding }) => isBinding))
    return { awaited, passed: given.every(({ passed }) => passed) };
  const ruling = verdictOf(reconciler);
  const waits = !ruling && modeOf(roles, reconciler) !== "off";
  return { awaited: waits ? [reconciler] : [], passed: ruling?.passed ?? false };
}

export function awaitedJudges(state: State, policy: Policy, loop: LoopName): string[] {
  const round = openRound(state, loop);
  return round
    ? LOOPS[loop].judges.flatMap((family) => tallyFamily(round, family, rolesOf(state, policy)).awaited)
    : [];
}

/** Closes the open round if every verdict is in. True when the present submission has passed. */
export function decideRound(context: StepContext, loop: LoopName): boolean {
  const { state, policy } = context;
  const round = openRound(state, loop);
  if (round && awaitedJudges(state, policy, loop).length === 0) {
    const passed = LOOPS[loop].judges.every(
      (family) => tallyFamily(round, family, rolesOf(state, policy)).passed,
    );
    if (passed) close(context, loop, round, "pass");
    else failRound(context, loop, round);
  }
  return state.loops[loop].current?.outcome === "pass" || state.loops[loop].accepted;
}

function close(context: StepContext, loop: LoopName, round: Round, outcome: "pass" | "fail"): number {
  round.outcome = outcome;
  const number = roundsOf(context.state, loop).length;
  if (round.verdicts.length > 0) {
    if (loop === "code-review" && round.commit) {
      context.state.unpostedChecks.push({ commit: round.commit, passed: outcome === "pass", round: number });
    }
    context.notices.push({
      type: "judged",
      loop,
      number,
      cap: capOf(context.state, context.policy, loop),
      round,
    });
  }
  return number;
}

function failRound(context: StepContext, loop: LoopName, round: Round): void {
  const { writing, reopens } = LOOPS[loop];
  const number = close(context, loop, round, "fail");
  shelve(context.state, loop);
  if (reopens) shelve(context.state, reopens);
  if (number >= capOf(context.state, context.policy, loop)) {
    block(context, { reason: "cap", from: writing, loop, nextRound: number + 1 });
  } else if (context.state.block) {
    context.state.block.from = writing;
  } else {
    moveTo(context, writing);
  }
}
