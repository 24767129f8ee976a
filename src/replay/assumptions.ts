import { DEFAULT_CONFIG } from "../config/parse-config.ts";
import type { Roles } from "../config/roles.ts";
import type { TimelineEvent } from "../pipeline/events.ts";
import { postedMarkers } from "../pipeline/history/read-comment.ts";
import { commentsOf, type Issue } from "../pipeline/history/timeline.ts";
import type { Facts, Policy } from "../pipeline/policy.ts";
import { findSpec, namesIn } from "../protocol/spec/find-spec.ts";
import { digest } from "../protocol/text/digest.ts";

// What replay takes for granted, since an export holds no permissions, config or commits.

const DEFAULT_BRANCH_COMMIT = "0".repeat(40);

const FACTS: Facts = {
  isWriter: () => true,
  ref(name) {
    const onDefaultBranch = ["main", "master", DEFAULT_BRANCH_COMMIT].includes(name);
    return {
      commit: onDefaultBranch ? DEFAULT_BRANCH_COMMIT : digest(name),
      committedAt: 0,
      onDefaultBranch,
    };
  },
  runs: () => [],
  changedLines: () => 0,
  checks: () => [],
  place: () => null,
  issue: () => null,
  labelled: () => [],
  file: () => null,
};

/** Every pool, shape and store that a spec names is taken to exist. */
export function policyFor(issue: Issue): (roles: Roles) => Policy {
  const specs = [issue, ...commentsOf(issue)].map(({ body }) => findSpec(body));
  const named = specs.flatMap((found) => (found?.ok ? namesIn(found.value.spec) : []));
  const assumed = <Value>(
    key: "runners" | "shapes" | "stores",
    known: Record<string, Value>,
  ): Record<string, Value> => {
    const [first] = Object.values(known) as [Value];
    return {
      ...known,
      ...Object.fromEntries(named.filter(({ of }) => of === key).map(({ name }) => [name, first])),
    };
  };
  const config = {
    ...DEFAULT_CONFIG,
    runners: assumed("runners", DEFAULT_CONFIG.runners),
    shapes: assumed("shapes", DEFAULT_CONFIG.shapes),
    stores: assumed("stores", DEFAULT_CONFIG.stores),
  };
  const app = { login: "epm", bot: true };
  return (roles) => ({
    config: { ...config, roles },
    configProblems: [],
    app,
    now: 0,
    facts: FACTS,
  });
}

/** An issue that is not an experiment has no write-up, so its reviewer is its code reviewer. */
export function asMeant(event: TimelineEvent, isExperiment: boolean): TimelineEvent {
  if (isExperiment || event.type !== "marker") return event;
  const kind = { results: "experiment-implementation", "reviewer-verdict": "code-review" }[event.marker.kind];
  return typeof kind === "string" ? { ...event, marker: { ...event.marker, kind } } : event;
}

/** The first of a plan's variants that the newest launch names. */
export function launchedVariant(issue: Issue, names: readonly string[]): string | undefined {
  const launch = postedMarkers(issue).findLast(({ kind }) => kind === "launch");
  return [...(launch?.body ?? "").matchAll(/\bvariant[ :*`]{1,4}([\w-]+)/gi)]
    .map(([, said = ""]) => names.find((name) => name.toLowerCase() === said.toLowerCase()))
    .find(Boolean);
}

export function kindOf(event: TimelineEvent): string {
  if (event.type === "marker") return event.marker.kind;
  if (event.type !== "command") return event.type;
  const { verb } = event.command;
  return verb === "ready" ? "experiment-implementation" : verb === "review" ? "code-review" : verb;
}
