import type { Config } from "../config/schema.ts";
import type { Problem } from "../protocol/problems.ts";
import type { Job, State } from "./state.ts";
import type { Actor } from "./timeline.ts";

export interface RefFact {
  readonly commit: string;
  readonly committedAt: number;
  readonly onDefaultBranch: boolean;
}

export interface RunFact {
  readonly id: string;
  readonly completed: boolean;
  readonly conclusion: string | null;
  readonly updatedAt: number;
}

/**
 * What the rules may ask about the world outside the issue. Answers are synchronous: a host that
 * lacks one throws, fetches it and folds again, so only the facts that a state needs cost a call.
 */
export interface Facts {
  isWriter(login: string): boolean;
  ref(name: string): RefFact | null;
  runs(job: Job): readonly RunFact[];
}

export interface Policy {
  /** While the file is invalid: the defaults, with the roles and caps of the newest record. */
  readonly config: Config;
  readonly configProblems: readonly Problem[];
  readonly app: Actor;
  readonly now: number;
  readonly facts: Facts;
}

export type Pause = "history-damaged" | "config-invalid" | "closed";

/** Why nothing new may start. Work in progress is still followed. */
export function pauseOf(state: State, policy: Policy): Pause | null {
  if (state.held) return "history-damaged";
  if (policy.configProblems.length > 0) return "config-invalid";
  return state.closed ? "closed" : null;
}
