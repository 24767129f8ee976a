import { hash } from "node:crypto";
import { runName } from "../../protocol/names.ts";
import { memoize } from "../../protocol/text/memoize.ts";
import { appManifest } from "./permissions.ts";
import {
  APP,
  type CiRunRow,
  type CommentRow,
  type IssueRow,
  isBot,
  lastWrittenAt,
  type ReactionRow,
  type RunRow,
  stateOf,
  type TimelineRow,
} from "./rows.ts";
import type { World } from "./world.ts";

// Rows as GitHub's REST API and webhooks show them.

export type Json = Record<string, unknown>;

export function iso(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, "Z");
}

const idOf = memoize((name) => hash("sha256", name.toLowerCase(), "buffer").readUIntBE(0, 3));

/** GitHub repeats a resource's URL with each of these endings, as `followers_url` and so on. */
export function subUrls(base: string, names: string): Json {
  return Object.fromEntries(names.split(" ").map((name) => [`${name}_url`, `${base}/${name}`]));
}

export function each(keys: string, value: unknown): Json {
  return Object.fromEntries(keys.split(" ").map((key) => [key, value]));
}

export function apiUrl(world: World, path = ""): string {
  return `${world.origin}/repos/${world.fullName}${path}`;
}

export function webUrl(world: World, path = ""): string {
  return `${world.origin}/${world.fullName}${path}`;
}

export function commentUrl(world: World, { issue, id }: CommentRow): string {
  return webUrl(world, `/issues/${issue}#issuecomment-${id}`);
}

export function userShape(world: World, login: string): Json {
  const url = `${world.origin}/users/${encodeURIComponent(login)}`;
  return {
    login,
    id: idOf(login),
    node_id: `U_${idOf(login)}`,
    type: isBot(login) ? "Bot" : "User",
    site_admin: false,
    gravatar_id: "",
    url,
    html_url: url,
    ...subUrls(
      url,
      "avatar followers following gists starred subscriptions organizations repos events received_events",
    ),
  };
}

export function profileShape(world: World, login: string): Json {
  return {
    ...userShape(world, login),
    ...each("name company blog location email hireable bio", null),
    ...each("public_repos public_gists followers following", 0),
    ...each("created_at updated_at", iso(0)),
  };
}

export function labelShape(world: World, name: string): Json {
  const url = apiUrl(world, `/labels/${encodeURIComponent(name)}`);
  return {
    id: idOf(name),
    node_id: `LA_${idOf(name)}`,
    url,
    name,
    color: world.labels.get(name.toLowerCase())?.color ?? "ededed",
    default: false,
    description: world.labels.get(name.toLowerCase())?.description ?? null,
    archived_at: null,
    archived_by: null,
  };
}

export function associationOf(world: World, login: string): string {
  return (world.roles.get(login) ?? "read") === "read" ? "NONE" : "COLLABORATOR";
}

export const REACTIONS = ["+1", "-1", "laugh", "confused", "heart", "hooray", "eyes", "rocket"] as const;

function reactions(url: string, given: readonly ReactionRow[] = []): Json {
  const counts = REACTIONS.map((kind) => [kind, given.filter(({ content }) => content === kind).length]);
  return { url: `${url}/reactions`, total_count: given.length, ...Object.fromEntries(counts) };
}

export function issueShape(world: World, issue: IssueRow): Json {
  const url = apiUrl(world, `/issues/${issue.number}`);
  return {
    id: issue.id,
    node_id: `I_${issue.id}`,
    number: issue.number,
    url,
    html_url: webUrl(world, `/issues/${issue.number}`),
    repository_url: apiUrl(world),
    ...subUrls(url, "labels comments events timeline"),
    title: issue.title,
    body: issue.body || null,
    user: userShape(world, issue.author),
    author_association: associationOf(world, issue.author),
    labels: issue.labels.map((name) => labelShape(world, name)),
    state: stateOf(issue),
    locked: Boolean(issue.lock),
    active_lock_reason: issue.lock?.reason ?? null,
    assignee: null,
    assignees: [],
    milestone: null,
    comments: world.comments(issue.number).length,
    reactions: reactions(url),
    created_at: iso(issue.createdAt),
    updated_at: iso(issue.updatedAt),
    ...(issue.pull && {
      draft: issue.pull.draft,
      pull_request: each("url html_url diff_url patch_url", apiUrl(world, `/pulls/${issue.number}`)),
    }),
    closed_at: issue.closedAt === null ? null : iso(issue.closedAt),
  };
}

export function commentShape(world: World, comment: CommentRow): Json {
  const url = apiUrl(world, `/issues/comments/${comment.id}`);
  return {
    id: comment.id,
    node_id: `IC_${comment.id}`,
    url,
    html_url: commentUrl(world, comment),
    issue_url: apiUrl(world, `/issues/${comment.issue}`),
    body: comment.body,
    user: userShape(world, comment.actor),
    author_association: associationOf(world, comment.actor),
    performed_via_github_app: null,
    reactions: reactions(
      url,
      world.reactions.all().filter((row) => row.comment === comment.id),
    ),
    created_at: iso(comment.createdAt),
    updated_at: iso(lastWrittenAt(comment)),
  };
}

export function reactionShape(world: World, { id, actor, content, at }: ReactionRow): Json {
  return { id, node_id: `RE_${id}`, user: userShape(world, actor), content, created_at: iso(at) };
}

export function timelineShape(world: World, row: TimelineRow): Json {
  const common = { event: row.type, actor: userShape(world, row.actor) };
  if (row.type === "commented") return { ...commentShape(world, row), ...common };
  return {
    ...common,
    id: row.id,
    node_id: `E_${row.id}`,
    url: apiUrl(world, `/issues/events/${row.id}`),
    commit_id: null,
    commit_url: null,
    performed_via_github_app: null,
    created_at: iso(row.createdAt),
    ...("reason" in row && { lock_reason: row.reason }),
    ...("label" in row && { label: { name: row.label, color: "ededed" } }),
  };
}

const REPOSITORY_URLS =
  "archive assignees blobs branches collaborators comments commits compare contents contributors deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags teams trees";
const REPOSITORY_COUNTS =
  "forks forks_count stargazers_count watchers watchers_count size open_issues open_issues_count subscribers_count network_count";

const repositoryUrls = memoize((base) => subUrls(base, REPOSITORY_URLS));

export function repositoryShape(world: World): Json {
  const [owner = "", name] = world.fullName.split("/");
  const cloneUrl = `${webUrl(world)}.git`;
  return {
    id: idOf(world.fullName),
    node_id: `R_${idOf(world.fullName)}`,
    name,
    full_name: world.fullName,
    owner: userShape(world, owner),
    default_branch: world.git.defaultBranch,
    url: apiUrl(world),
    html_url: webUrl(world),
    ...repositoryUrls(apiUrl(world)),
    ...each("clone_url git_url ssh_url svn_url", cloneUrl),
    ...each(REPOSITORY_COUNTS, 0),
    ...each("description homepage language license mirror_url", null),
    ...each("created_at updated_at pushed_at", iso(0)),
    ...each("fork archived disabled has_projects has_wiki has_pages has_downloads has_discussions", false),
    private: true,
    visibility: "private",
    topics: [],
    has_issues: true,
  };
}

export function workflowOfRun({ workflow }: RunRow | CiRunRow): { id: number; name: string; path: string } {
  const name = workflow.replace(".yml", "").replace("-", " ");
  return { id: idOf(workflow), name, path: `.github/workflows/${workflow}` };
}

export function workflowShape(world: World, { id, name, path }: ReturnType<typeof workflowOfRun>): Json {
  return {
    id,
    node_id: `W_${id}`,
    name,
    path,
    state: "active",
    ...each("url html_url badge_url", apiUrl(world, `/actions/workflows/${id}`)),
    ...each("created_at updated_at", iso(0)),
  };
}

export function runShape(world: World, run: RunRow | CiRunRow): Json {
  const url = apiUrl(world, `/actions/runs/${run.id}`);
  const title = "event" in run ? workflowOfRun(run).name : runName(run.inputs.job ?? "");
  const author = { name: run.actor, email: "nobody@localhost.invalid" };
  return {
    id: run.id,
    node_id: `WFR_${run.id}`,
    name: title,
    display_title: title,
    path: workflowOfRun(run).path,
    event: "event" in run ? run.event : "workflow_dispatch",
    status: run.status,
    conclusion: run.conclusion,
    workflow_id: workflowOfRun(run).id,
    run_number: run.id,
    run_attempt: 1,
    check_suite_id: run.id,
    check_suite_node_id: `CS_${run.id}`,
    head_branch: run.branch,
    head_sha: run.commit,
    head_commit: {
      id: run.commit,
      tree_id: run.commit,
      message: "",
      timestamp: iso(run.createdAt),
      author,
      committer: author,
    },
    actor: userShape(world, run.actor),
    triggering_actor: userShape(world, run.actor),
    pull_requests: [],
    repository: repositoryShape(world),
    head_repository: repositoryShape(world),
    url,
    html_url: webUrl(world, `/actions/runs/${run.id}`),
    previous_attempt_url: null,
    ...subUrls(url, "jobs logs check_suite artifacts cancel rerun workflow"),
    created_at: iso(run.createdAt),
    run_started_at: iso(run.createdAt),
    updated_at: iso(run.updatedAt),
  };
}

function appAccess(): Json {
  const { permissions, events } = appManifest();
  return { permissions, events, ...each("created_at updated_at", iso(0)) };
}

export function appShape(world: World): Json {
  const { owner } = repositoryShape(world);
  const urls = { external_url: world.origin, html_url: world.origin };
  return {
    id: APP.id,
    node_id: "A_1",
    slug: APP.slug,
    name: APP.slug,
    description: null,
    owner,
    ...urls,
    ...appAccess(),
  };
}

export function installationShape(world: World): Json {
  return {
    id: APP.installation,
    app_id: APP.id,
    app_slug: APP.slug,
    // The description wants an account that is both a user and an enterprise.
    account: {
      ...userShape(world, "local"),
      ...each("name slug", "local"),
      ...each("created_at updated_at", null),
    },
    target_id: 1,
    target_type: "User",
    repository_selection: "all",
    html_url: world.origin,
    ...subUrls(`${world.origin}/app/installations/${APP.installation}`, "access_tokens repositories"),
    single_file_name: null,
    suspended_by: null,
    suspended_at: null,
    ...appAccess(),
  };
}
