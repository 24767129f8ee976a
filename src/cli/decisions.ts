import { eventsOfComment } from "../pipeline/history/read-comment.ts";
import { GHOST } from "../pipeline/history/timeline.ts";
import type { State } from "../pipeline/state/state.ts";

/**
 * What in these comments would be a person's decision, as the bot itself will read them. That covers a
 * marker that stands for a command, and a text that would escape its marker once it is split into parts.
 */
export function decisionIn(
  parts: readonly string[],
  kind: string,
  { gate }: Pick<State, "gate">,
): string | null {
  if (kind === "hot-fix") return "A hot-fix lets a commit run without a review";
  if (kind === "gate" && gate?.passed === false)
    return "Another gate marker would override the gate's verdict";
  for (const body of parts) {
    const events = eventsOfComment({ type: "comment", id: "0", at: 0, actor: GHOST, body, edit: null });
    for (const event of events)
      if (event.type === "command") return `That would give the command ${event.command.name}`;
    const kinds = events.flatMap((event) => (event.type === "marker" ? event.marker.kind : []));
    if (kinds.join() !== kind) return `The text would be read as more than one ${kind} marker`;
  }
  return null;
}
