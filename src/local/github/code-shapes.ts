import type { Commit } from "./git-source.ts";
import { APP, type CheckRow, type PullRow } from "./rows.ts";
import {
  apiUrl,
  appShape,
  each,
  iso,
  issueShape,
  type Json,
  repositoryShape,
  subUrls,
  userShape,
  webUrl,
} from "./shapes.ts";
import type { World } from "./world.ts";

// Commits, pull requests and checks, as GitHub's REST API and webhooks show them.

export function commitShape(world: World, { oid, committedAt }: Commit): Json {
  const url = apiUrl(world, `/commits/${oid}`);
  const signed = { name: "", email: "nobody@localhost.invalid", date: iso(committedAt) };
  const verification = {
    verified: false,
    reason: "unsigned",
    ...each("payload signature verified_at", null),
  };
  return {
    sha: oid,
    node_id: `C_${oid}`,
    url,
    html_url: webUrl(world, `/commit/${oid}`),
    comments_url: `${url}/comments`,
    commit: {
      url,
      author: signed,
      committer: signed,
      message: "",
      comment_count: 0,
      tree: { sha: oid, url },
      verification,
    },
    author: null,
    committer: null,
    parents: [],
  };
}

export function pullShape(world: World, row: PullRow): Json {
  const { pull_request: _, reactions: __, ...issue } = issueShape(world, row);
  const { head, base, headSha, baseSha, draft } = row.pull;
  const url = apiUrl(world, `/pulls/${row.number}`);
  const repo = repositoryShape(world);
  const side = (ref: string, sha: string): Json => ({
    label: `local:${ref}`,
    ref,
    sha,
    repo,
    user: repo.owner,
  });
  return {
    ...issue,
    node_id: `PR_${row.number}`,
    url,
    html_url: webUrl(world, `/pull/${row.number}`),
    issue_url: issue.url,
    ...subUrls(url, "diff patch commits review_comments review_comment statuses"),
    head: side(head, headSha),
    base: side(base, baseSha),
    draft,
    _links: each("self html issue comments review_comments review_comment commits statuses", { href: url }),
    requested_reviewers: [],
    requested_teams: [],
    ...each("merged_at merge_commit_sha auto_merge merged_by mergeable", null),
    ...each("merged maintainer_can_modify", false),
    ...each("additions deletions changed_files commits review_comments", 0),
    mergeable_state: "unknown",
  };
}

export function checkRunShape(world: World, check: CheckRow): Json {
  const url = apiUrl(world, `/check-runs/${check.id}`);
  return {
    id: check.id,
    node_id: `CR_${check.id}`,
    name: check.name,
    head_sha: check.commit,
    status: check.outcome === null ? "in_progress" : "completed",
    conclusion: check.outcome,
    started_at: iso(check.at),
    completed_at: check.outcome === null ? null : iso(check.at),
    output: {
      title: null,
      summary: null,
      ...check.output,
      text: null,
      annotations_count: 0,
      annotations_url: `${url}/annotations`,
    },
    app: check.actor === APP.login ? appShape(world) : null,
    check_suite: { id: check.run ?? 1 },
    external_id: "",
    ...each("url html_url details_url", url),
    pull_requests: [],
  };
}

export function statusShape(world: World, check: CheckRow): Json {
  return {
    id: check.id,
    node_id: `SC_${check.id}`,
    url: apiUrl(world, `/statuses/${check.commit}`),
    context: check.name,
    state: check.outcome,
    creator: userShape(world, check.actor),
    ...each("description target_url avatar_url", null),
    ...each("created_at updated_at", iso(check.at)),
  };
}
