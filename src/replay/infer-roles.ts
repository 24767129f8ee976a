import { type RoleMode, type Roles, reconcilerOf } from "../config/roles.ts";
import { familyOf } from "../protocol/reviews/verdicts.ts";

/** What each comment says: its markers' kinds, with a command named after the marker it stands for. */
export type Kinds = readonly (readonly string[])[];

interface Family {
  readonly name: string;
  readonly submittedBy: readonly string[];
  /** Kinds which show that the work had moved on. */
  readonly overAt: readonly string[];
}

const IMPLEMENTATION = ["experiment-implementation"];
const WRITE_UP = ["interpretation", "analysis"];
const AFTER_PLAN = ["approve", "approve-large", ...IMPLEMENTATION, "launch", "results", "done"];

const FAMILIES: readonly Family[] = [
  { name: "consistency", submittedBy: ["plan"], overAt: AFTER_PLAN },
  { name: "lit-review", submittedBy: ["plan"], overAt: AFTER_PLAN },
  { name: "code-review", submittedBy: IMPLEMENTATION, overAt: ["launch", "results", "done"] },
  { name: "test-verdict", submittedBy: IMPLEMENTATION, overAt: ["done"] },
  { name: "interp-critique", submittedBy: WRITE_UP, overAt: ["promote", "done"] },
  { name: "reviewer-verdict", submittedBy: WRITE_UP, overAt: ["promote", "done"] },
];

/**
 * The roles in force at each comment. Labs add and drop reviewers as they go, so a submission's
 * reviewers are those who judged it. Code review is never taken to be off.
 */
export function inferRoles(kinds: Kinds): Roles[] {
  const present = new Set(kinds.flat());
  const mode = (...names: string[]): RoleMode => (names.some((name) => present.has(name)) ? "manual" : "off");
  const fixed: Roles = {
    clarify: mode("clarify"),
    gate: mode("gate"),
    plan: "manual",
    interpretation: mode(...WRITE_UP),
  };
  const byFamily = FAMILIES.map((family) => reviewersByComment(kinds, family));
  return kinds.map((_, index) => Object.assign({}, fixed, ...byFamily.map((roles) => roles[index])));
}

function reviewersByComment(kinds: Kinds, { name, submittedBy, overAt }: Family): Roles[] {
  const isReviewer = (kind: string): boolean =>
    familyOf(kind) === name && kind !== reconcilerOf(name) && kind !== "review-reconcile";
  const usual = kinds.flat().filter(isReviewer);
  const holds = (index: number, wanted: readonly string[]): boolean =>
    kinds[index]?.some((kind) => wanted.includes(kind)) ?? false;
  const result: Roles[] = [];
  for (let start = 0; start < kinds.length; ) {
    let end = start + 1;
    while (end < kinds.length && !holds(end, submittedBy)) end++;
    let over = start + 1;
    while (over < end && !holds(over, overAt)) over++;
    const judged = kinds.slice(start, over).flat().filter(isReviewer);
    // If the work never moved on, the usual reviewers may have been on their way.
    const wasWaiting = over === end && (end === kinds.length || judged.length === 0);
    const reviewers = wasWaiting ? usual : judged;
    const first = name === "code-review" && reviewers.length === 0 ? "manual" : "off";
    const roles: Roles = { [name]: first, ...Object.fromEntries(reviewers.map((role) => [role, "manual"])) };
    for (; start < end; start++) result.push(roles);
  }
  return result;
}
