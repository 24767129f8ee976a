import { modeOf, type RoleMode, type Roles } from "../config/roles.ts";
import type { Config } from "../config/schema.ts";
import type { Problem } from "../protocol/text/problems.ts";
import { type Actor, type Issue, sameActor } from "./history/timeline.ts";
import type { Place } from "./runs/queue.ts";
import type { Dispatchable } from "./state/agent-state.ts";
import type { Job, State } from "./state/state.ts";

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

export interface CheckFact {
  readonly name: string;
  /** `held` waits for a writer to let it run. */
  readonly result: "held" | "pending" | "passed" | "failed" | "skipped";
}

/**
 * What the rules may ask about the world outside the issue. Answers are synchronous: a host that
 * lacks one throws, fetches it and folds again, so only the facts that a state needs cost a call.
 */
export interface Facts {
  isWriter(login: string): boolean;
  ref(name: string): RefFact | null;
  runs(job: Dispatchable): readonly RunFact[];
  /** Null unless `head` only adds commits to `base`, and every change in them is a line of text. */
  changedLines(base: string, head: string): number | null;
  /** A commit's checks and statuses, without epm's own. */
  checks(commit: string): readonly CheckFact[];
  /** Where a job that waits stands in its pool's queue, if the host keeps one. */
  place(job: Job): Place | null;
  /** Another issue of the repository. */
  issue(number: number): Issue | null;
  /** The issues that have a label, open or closed, each with the id of its last comment. */
  labelled(label: string): readonly { readonly number: number; readonly lastComment: string | null }[];
  /** A file of the repository. Null if the commit has none. */
  file(commit: string, path: string): Buffer | null;
}

export interface Policy {
  /** While the file is invalid: the defaults, with the roles and caps of the newest record. */
  readonly config: Config;
  readonly configProblems: readonly Problem[];
  readonly app: Actor;
  readonly now: number;
  readonly facts: Facts;
}

/** The config's roles, less the built-in judges that have nothing to judge here. */
export function rolesOf(state: State, { config: { roles } }: Policy): Roles {
  const hasSubject = {
    consistency: state.text.parent !== null,
    "reviewer-verdict": state.attempt.writeUp !== null,
  };
  const idle = Object.entries(hasSubject).filter(([role, has]) => !has && modeOf(roles, role) === "builtin");
  return { ...roles, ...Object.fromEntries(idle.map(([role]) => [role, "off"])) };
}

/** A campaign's plan is its limits, and the experiments that it files come with their specs. */
export function plannerOf(state: State, { config }: Policy): RoleMode {
  return state.type === "campaign" || state.text.isFromCampaign ? "builtin" : modeOf(config.roles, "plan");
}

export type Pause = "history-damaged" | "config-invalid" | "closed";

/** Why nothing new may start. Work in progress is still followed. */
export function pauseOf(state: State, policy: Policy): Pause | null {
  if (state.held) return "history-damaged";
  if (policy.configProblems.length > 0) return "config-invalid";
  return state.closed ? "closed" : null;
}

/** Whether a job that is already wanted must wait. Closing the issue does not take one back. */
export function holdsJobsBack(state: State, policy: Policy): boolean {
  return (pauseOf(state, policy) ?? "closed") !== "closed";
}

/** Whose markers count: a writer's, the App's, and those of the bots that the config trusts. */
export function isTrusted({ app, config, facts }: Policy, actor: Actor): boolean {
  if (!actor.bot) return facts.isWriter(actor.login);
  const trusted = config.trusted_bots.map((name) => ({ login: name.replace(/\[bot\]$/i, ""), bot: true }));
  return [app, ...trusted].some((bot) => sameActor(bot, actor));
}
