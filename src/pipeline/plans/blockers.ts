import { findOptions } from "../../protocol/comments/options.ts";
import type { MarkerEvent } from "../events.ts";
import type { Refusal } from "../notices.ts";
import { block, type StepContext } from "../step-context.ts";

/** Blocks without cancelling: only a command stops training. On an issue that is blocked already, it only adds its options. */
export function receiveBlocker(context: StepContext, { origin, text }: MarkerEvent): Refusal | null {
  const { state } = context;
  if (!state.block) block(context, { reason: "blocker", from: state.status, comment: origin.comment });
  const options = findOptions(text);
  if (options?.ok === false) context.notices.push({ type: "bad-options", problems: options.problems });
  if (!options?.ok || !state.block) return null;
  // A name keeps its first meaning, so that nobody picks an option that changed under them.
  state.block.options = Object.fromEntries(
    Object.entries({ ...state.block.options, ...options.value, ...state.block.options }).slice(0, 20),
  );
  return null;
}
