import type { Folded } from "../../pipeline/history/fold.ts";
import { commentsOf } from "../../pipeline/history/timeline.ts";
import type { Round, State } from "../../pipeline/state/state.ts";
import { LOOP_NAMES } from "../../protocol/names.ts";
import { replay } from "../../replay/replay.ts";
import { Past } from "./past.ts";

/** The state and the past of an issue without records, from stepping its comments. */
export function replayed(blank: Folded): { folded: Folded; past: Past } {
  const past = new Past();
  const comments = commentsOf(blank.issue).map((one) => ({ ...one, actor: { ...one.actor, bot: false } }));
  const states = new Map<number, State>();
  let folded = blank;
  const { findings, notes } = replay({ ...blank.issue, timeline: comments }, (made, policy, place) => {
    const state = withoutCommits(made);
    folded = { ...blank, state, policy };
    states.set(place, state);
  });
  for (const [place, state] of states)
    past.see(state, comments[place - 1]?.at ?? blank.issue.createdAt, comments[place - 1]?.id ?? null);
  for (const [kind, list] of [["skipped", findings] as const, ["refused", notes] as const]) {
    for (const { comment, code, message } of list)
      past.answer(comments[comment - 1]?.id ?? "", { kind, code, reason: message });
  }
  return { folded, past };
}

/** Replay makes its commits up, so none may be shown. */
function withoutCommits(state: State): State {
  const bare = (round: Round): Round => ({ ...round, commit: null });
  const loops = { ...state.loops };
  for (const name of LOOP_NAMES) {
    const { past, current } = loops[name];
    loops[name] = { ...loops[name], past: past.map(bare), current: current && bare(current) };
  }
  return { ...state, loops, cleared: null };
}
