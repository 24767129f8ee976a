import { readFileSync } from "node:fs";
import { load } from "js-yaml";
import * as z from "zod";
import { packagePath } from "../../install/package-root.ts";
import { HOST_WORKFLOW_FILES } from "../../protocol/names.ts";
import { memoize } from "../../protocol/text/memoize.ts";

const permissionsSchema = z.record(z.string(), z.enum(["read", "write", "none"]));
/** By GitHub's names, in a workflow's spelling or an App's. */
export type Permissions = Readonly<z.output<typeof permissionsSchema>>;

export const NOT_ACCESSIBLE = "Resource not accessible by integration";

/**
 * From GitHub's "Permissions required for GitHub Apps", for the paths under a repository that are served here.
 * The first match counts. GET needs it to read, and the rest to write.
 */
const ROUTES: readonly (readonly [path: RegExp, permission: string])[] = [
  [/^$|^\/collaborators\/[^/]+\/permission$/, "metadata"],
  [/^\/actions\/(?:runners|permissions)|^\/collaborators\//, "administration"],
  [/^\/actions\//, "actions"],
  [/^\/check-runs|^\/commits\/.+\/check-runs$/, "checks"],
  [/^\/statuses\/|^\/commits\/.+\/statuses$/, "statuses"],
  [/^\/(?:commits|compare|contents)\//, "contents"],
  // GitHub also lets `pull_requests` do some of these, but only to a pull request.
  [/^\/(?:issues|labels)/, "issues"],
  [/^\/pulls/, "pull_requests"],
];

/** GitHub publishes no table for GraphQL. These are the REST twins' needs, and what users report for the last. */
const FIELDS: Readonly<Record<string, Permissions>> = {
  "Repository.issue": { issues: "read" },
  "Repository.issues": { issues: "read" },
  "Repository.object": { contents: "read" },
  "Repository.defaultBranchRef": { contents: "read" },
  "Mutation.markPullRequestReadyForReview": { pull_requests: "write", contents: "write" },
};

function has(permissions: Permissions, name: string, access: string): boolean {
  const given = name === "metadata" ? "read" : (permissions[name] ?? permissions[name.replace("_", "-")]);
  return given === "write" || given === access;
}

/** Whether a token may make this call in the repository `fullName`. A path that the table lacks is refused. */
export function allowsCall(permissions: Permissions, fullName: string, method: string, url: URL): boolean {
  const path = url.pathname.replace(/^\/api\/v3/, "");
  if (path.startsWith(`/${fullName}`))
    return has(permissions, "contents", /git-receive-pack$/.test(url.href) ? "write" : "read");
  const root = `/repos/${fullName}`;
  if (!path.startsWith(root)) return true;
  const [, name = ""] = ROUTES.find(([pattern]) => pattern.test(path.slice(root.length))) ?? [];
  return has(permissions, name, method === "GET" ? "read" : "write");
}

export function allowsField(permissions: Permissions | undefined, field: string): boolean {
  return (
    !permissions ||
    Object.entries(FIELDS[field] ?? {}).every(([name, access]) => has(permissions, name, access))
  );
}

const shipped = memoize((path) => load(readFileSync(packagePath(path), "utf8")));

const workflowSchema = z.object({
  permissions: permissionsSchema,
  jobs: z.record(z.string(), z.object({ permissions: permissionsSchema.optional() })),
});

/** What a shipped workflow grants one of its jobs. */
export function jobPermissions(file: string, job: string): Permissions {
  const folder = HOST_WORKFLOW_FILES.includes(file) ? "templates" : ".github";
  const { permissions, jobs } = workflowSchema.parse(shipped(`${folder}/workflows/${file}`));
  return jobs[job]?.permissions ?? permissions;
}

const manifestSchema = z.object({
  default_permissions: permissionsSchema,
  default_events: z.array(z.string()),
});

export function appManifest(): { permissions: Permissions; events: readonly string[] } {
  const { default_permissions, default_events } = manifestSchema.parse(shipped("app.yml"));
  return { permissions: default_permissions, events: default_events };
}
