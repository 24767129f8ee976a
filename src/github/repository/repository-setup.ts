import type { Repository } from "../client.ts";
import { unlessStatus } from "../transport.ts";

export interface Runner {
  readonly name: string;
  readonly isOnline: boolean;
  /** In lower case, since GitHub matches them in any. */
  readonly labels: readonly string[];
}

export interface ActionsSettings {
  readonly isPublic: boolean;
  readonly hasIssues: boolean;
  /** Null where the token may not ask. */
  readonly canWrite: boolean | null;
  readonly areActionsOn: boolean | null;
  readonly mayOpenPulls: boolean | null;
}

/** What only an admin may read answers either of these. */
const NOT_ALLOWED = [403, 404];

export async function listWorkflows({ rest, name }: Repository): Promise<{ path: string; state: string }[]> {
  return (
    (await unlessStatus([404], rest.paginate(rest.actions.listRepoWorkflows, { ...name, per_page: 100 }))) ??
    []
  );
}

/** Null if there is no such file on the default branch. GitHub gives a file of over 1 MB as empty. */
export async function readFileText({ rest, name }: Repository, path: string): Promise<string | null> {
  const data = (await unlessStatus([404], rest.repos.getContent({ ...name, path })))?.data;
  return data && "content" in data ? Buffer.from(data.content, "base64").toString() : null;
}

export async function actionsSettings({ rest, name }: Repository): Promise<ActionsSettings> {
  const { data } = await rest.repos.get({ ...name });
  const actions = await unlessStatus(
    NOT_ALLOWED,
    rest.actions.getGithubActionsPermissionsRepository({ ...name }),
  );
  const token = await unlessStatus(
    NOT_ALLOWED,
    rest.actions.getGithubActionsDefaultWorkflowPermissionsRepository({ ...name }),
  );
  return {
    isPublic: !data.private,
    hasIssues: data.has_issues,
    canWrite: data.permissions?.push ?? null,
    areActionsOn: actions?.data.enabled ?? null,
    mayOpenPulls: token?.data.can_approve_pull_request_reviews ?? null,
  };
}

/** The repository's runners and its organization's. `isWhole` is false if the latter could not be listed. */
export async function listRunners({
  rest,
  name,
}: Repository): Promise<{ all: Runner[]; isWhole: boolean } | null> {
  const own = await unlessStatus(
    NOT_ALLOWED,
    rest.paginate(rest.actions.listSelfHostedRunnersForRepo, { ...name, per_page: 100 }),
  );
  if (!own) return null;
  const shared = await unlessStatus(
    NOT_ALLOWED,
    rest.paginate(rest.actions.listSelfHostedRunnersForOrg, { org: name.owner, per_page: 100 }),
  );
  const all = [...own, ...(shared ?? [])].map((runner) => ({
    name: runner.name,
    isOnline: runner.status === "online",
    labels: runner.labels.map((label) => label.name.toLowerCase()),
  }));
  return {
    all,
    isWhole: shared !== null || (await rest.repos.get({ ...name })).data.owner.type !== "Organization",
  };
}
