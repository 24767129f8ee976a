import { oneOf } from "../protocol/names.ts";
import { familyOf } from "../protocol/reviews/verdicts.ts";
import { PLAIN_MODES } from "./agents.ts";

export type RoleMode = (typeof PLAIN_MODES)[number] | "agent";

interface RoleRule {
  readonly default: RoleMode;
  readonly does: string;
}

export const ROLES = {
  clarify: {
    default: "builtin",
    does: "Asks what is unclear. The built-in checks the type label, the text and the spec.",
  },
  gate: { default: "off", does: "Says whether the experiment is worth running." },
  plan: {
    default: "builtin",
    does: "Writes the plan. The built-in makes it from a run spec, and without one waits like `manual`.",
  },
  consistency: {
    default: "builtin",
    does: "Judges the plan against related experiments. The built-in compares the spec with the `Parent: #N` issue's, if there is one.",
  },
  "lit-review": { default: "off", does: "Judges the plan against the literature." },
  "experiment-implementation": { default: "manual", does: "Writes the code, for every type of issue." },
  "code-review": { default: "manual", does: "Judges the code." },
  "code-review-reconcile": { default: "manual", does: "Decides when code reviewers disagree." },
  "test-verdict": {
    default: "builtin",
    does: "Says whether the tests pass, for issues that are not experiments. The built-in reads the reviewed commit's checks.",
  },
  interpretation: {
    default: "builtin",
    does: "Writes up the results. The built-in states the facts, and without metrics waits like `manual`.",
  },
  "interp-critique": { default: "off", does: "Judges the write-up." },
  "reviewer-verdict": {
    default: "builtin",
    does: "Gives the final review of the clean result. The built-in is the result check.",
  },
  "follow-ups": { default: "off", does: "Proposes next experiments. Never waited for." },
  "next-experiments": {
    default: "off",
    does: "Proposes a [campaign](../guides/campaigns.md)'s experiments, or says that its question is answered.",
  },
} as const satisfies Record<string, RoleRule>;

/** Each role's `builtin`, `manual`, `off`, or an agent's name. */
export type Roles = Readonly<Record<string, string>>;

function ruleOf(role: string): RoleRule | undefined {
  return Object.hasOwn(ROLES, role) ? ROLES[role as keyof typeof ROLES] : undefined;
}

export function isRole(name: string): boolean {
  const family = familyOf(name);
  return ruleOf(name) !== undefined || (family !== null && name.startsWith(`${family}-`));
}

export function acceptsBuiltin(role: string): boolean {
  return ruleOf(role)?.default === "builtin";
}

export function reconcilerOf(family: string): string {
  return `${family}-reconcile`;
}

export function isReconciler(role: string): boolean {
  return role.endsWith("-reconcile");
}

export function modeOf(roles: Roles, role: string): RoleMode {
  const given = roles[role] ?? ruleOf(role)?.default ?? (isReconciler(role) ? "manual" : "off");
  return oneOf(PLAIN_MODES, given) ?? "agent";
}

export function agentOf(roles: Roles, role: string): string | null {
  return modeOf(roles, role) === "agent" ? (roles[role] ?? null) : null;
}

/** The roles that give a family's verdict, such as `code-review` and `code-review-codex`. */
export function reviewersOf(roles: Roles, family: string): string[] {
  const extras = Object.keys(roles).filter(
    (role) => role.startsWith(`${family}-`) && role !== reconcilerOf(family),
  );
  return [family, ...extras].filter((role) => modeOf(roles, role) !== "off");
}
