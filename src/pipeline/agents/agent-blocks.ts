import type { Refusal } from "../notices.ts";
import type { Block } from "../state/state.ts";
import type { StepContext } from "../step-context.ts";

export function isAgentBlock(block: Block | null): boolean {
  return block?.reason === "agent" || block?.reason === "agent-budget";
}

/** An issue that is blocked for want of an agent takes a writer's own marker or review in its place. */
export function inPlaceOfAgent(context: StepContext, carryOut: () => Refusal | null): Refusal | null {
  const { state } = context;
  const { block } = state;
  if (!block || !isAgentBlock(block)) return carryOut();
  Object.assign(state, { status: block.from, block: null });
  const refusal = carryOut();
  if (refusal) Object.assign(state, { status: "blocked", block });
  else context.notices.push({ type: "moved", from: "blocked", to: state.status });
  return refusal;
}
