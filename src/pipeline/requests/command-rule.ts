import type { Command } from "../../protocol/comments/commands.ts";
import type { Origin } from "../events.ts";
import type { NextAction } from "../next-actions.ts";
import type { Refusal } from "../notices.ts";
import type { State } from "../state/state.ts";
import type { StepContext } from "../step-context.ts";

/** One way to give a command in the present state. The dashboard has a button for each. */
export interface Form {
  /** What to type, exactly. */
  readonly words: string;
  /** What the text after the words stands for, if any follows: "notes". */
  readonly takes?: string;
  readonly isTextOptional?: true;
  readonly needsColon?: true;
}

/** An issue, and what it is waiting for. */
export interface Wait {
  readonly state: State;
  readonly actions: readonly NextAction[];
}

/**
 * The card asks for a command as the `usual` way on or as an `alternative`, and the dashboard shows
 * their buttons in that order. One that is `implied` is not on the card, but people will try it.
 * A near miss of any of the three gets an answer.
 */
export type Awaited = "usual" | "alternative" | "implied";

/** All that there is to know about a command, apart from how it is spelled: that is `SYNTAX`. */
export interface CommandRule {
  /** Its row in `/help` and in the docs. */
  readonly usage: string;
  readonly when: string;
  readonly effect: string;
  /** `asks` changes nothing. `destroys` cancels a job or deletes files, so the dashboard asks first. */
  readonly impact: "asks" | "changes" | "destroys";
  /** Whether `/help` and the dashboard offer it now. */
  offered(state: State): boolean;
  /** Asked only while it is offered. */
  awaited(wait: Wait): Awaited | null;
  forms(state: State): Form[];
  /** What a near miss is told to type, as Markdown, where that is not just its forms. */
  hint?(state: State): string;
  /** Stopping and asking must work whatever else is wrong. */
  readonly allowedWhilePaused?: true;
  /** Heard while the history is in doubt: it starts nothing, and voiding it could give a round back. */
  allowedOnHold?(command: Command): boolean;
  /** Refuses before it changes anything. */
  run(context: StepContext, command: Command, origin: Origin): Refusal | null;
}

/** Whether the issue waits for an action of one of these kinds. */
export function asked({ actions }: Wait, ...kinds: NextAction["do"][]): boolean {
  return actions.some((action) => kinds.includes(action.do));
}

/** The block that the card asks a writer to lift. Null while something else, such as the config, comes first. */
export function blockOf(wait: Wait): State["block"] {
  return asked(wait, "unblock") ? wait.state.block : null;
}

export function spelled({ words, takes, isTextOptional, needsColon }: Form): string {
  return takes && !isTextOptional ? `${words}${needsColon ? ":" : ""} ${takes}` : words;
}

export function anyOf(commands: readonly string[]): string {
  return commands.map((command) => `\`${command}\``).join(" or ");
}
