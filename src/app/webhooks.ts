import { LRUCache } from "lru-cache";
import type { Probot } from "probot";
import type { Scheduler } from "../engine/scheduler.ts";
import type { Repository } from "../github/client.ts";
import type { Actor } from "../pipeline/history/timeline.ts";
import { sourceOf } from "../protocol/comments/references.ts";
import { CLEAN_RESULT_LABELS, isOwnWorkflow, issueOfRunName } from "../protocol/names.ts";
import type { Installations } from "./installations.ts";
import {
  isManagedIssue,
  labelMatters,
  mayBeRelevant,
  slurmQueueIn,
  sourceOfDraft,
  speaksToBot,
} from "./relevance.ts";

interface Delivery {
  readonly id: string;
  readonly payload: {
    readonly installation?: { readonly id: number };
    readonly repository: { readonly full_name: string };
    readonly sender?: { readonly login: string };
  };
}

/** A webhook only says "look at issue N". Handlers queue that and return, so GitHub is answered first. */
export function listen(probot: Probot, app: Actor, engine: Scheduler, installations: Installations): void {
  const delivered = new LRUCache<string, true>({ max: 20_000 });
  const repositoryOf = ({ payload }: Delivery): Repository | null =>
    payload.installation
      ? installations.repository(payload.installation.id, payload.repository.full_name)
      : null;
  const isEcho = ({ payload }: Delivery): boolean => payload.sender?.login === `${app.login}[bot]`;
  const isRepeat = ({ id }: Delivery): boolean => {
    const isKnown = delivered.has(id);
    delivered.set(id, true);
    return isKnown;
  };
  const lookAt = (delivery: Delivery, issue: number | null): void => {
    const repository = repositoryOf(delivery);
    if (repository && issue !== null && !isRepeat(delivery)) engine.request(repository, issue);
  };

  probot.on(["issues.opened", "issues.edited", "issues.closed", "issues.reopened"], (context) => {
    const { issue, action } = context.payload;
    // A follow-up that the bot has filed is new work, and no echo.
    if (isEcho(context) && action !== "opened") return;
    if (isManagedIssue(issue)) lookAt(context, issue.number);
    else if (context.payload.action === "edited")
      lookAt(context, sourceOfDraft(issue, context.payload.changes.body?.from));
  });

  probot.on(["issues.labeled", "issues.unlabeled"], (context) => {
    const { issue, label } = context.payload;
    if (isEcho(context)) return;
    if (labelMatters(issue, label?.name ?? "")) lookAt(context, issue.number);
    else if (label?.name.toLowerCase() === CLEAN_RESULT_LABELS.published)
      lookAt(context, sourceOfDraft(issue));
  });

  probot.on("issue_comment.created", (context) => {
    const { issue, comment } = context.payload;
    const repository = repositoryOf(context);
    if (!repository || isEcho(context) || !isManagedIssue(issue) || isRepeat(context)) return;
    const announced = { id: String(comment.id), at: Date.parse(comment.created_at) };
    engine.hear(
      repository,
      issue.number,
      announced,
      (awaited) =>
        speaksToBot(comment.body) ||
        slurmQueueIn(comment.body) !== undefined ||
        (comment.user?.type !== "Bot" && mayBeRelevant(issue, comment.body, awaited)),
    );
  });

  probot.on(["issue_comment.edited", "issue_comment.deleted"], (context) => {
    const { issue, comment } = context.payload;
    if (isEcho(context) || !isManagedIssue(issue)) return;
    const before = "changes" in context.payload ? (context.payload.changes.body?.from ?? "") : "";
    const isTampering = comment.user?.type === "Bot" && comment.user.login !== context.payload.sender.login;
    const changesCard = slurmQueueIn(comment.body) !== slurmQueueIn(before);
    if (isTampering || changesCard || speaksToBot(comment.body) || speaksToBot(before))
      lookAt(context, issue.number);
  });

  probot.on(["pull_request.opened", "pull_request.reopened", "pull_request.synchronize"], (context) => {
    const { head, body } = context.payload.pull_request;
    const issue = sourceOf(body) ?? /^issue-(\d{1,9})$/.exec(head.ref)?.[1];
    const isOwnBranch = head.repo?.full_name === context.payload.repository.full_name;
    if (issue && isOwnBranch && !isEcho(context)) lookAt(context, Number(issue));
  });

  probot.on(["check_run.created", "check_run.completed", "status"], (context) => {
    const { payload } = context;
    const repository = repositoryOf(context);
    if (repository && !isEcho(context))
      engine.requestAwaitingChecks(
        repository,
        "check_run" in payload ? payload.check_run.head_sha : payload.sha,
      );
  });

  // The sender of a run's events is whoever dispatched it, so these are never echoes.
  probot.on("workflow_run.completed", (context) => {
    const run = context.payload.workflow_run;
    const repository = repositoryOf(context);
    if (isOwnWorkflow(run.path)) lookAt(context, issueOfRunName(String(run.display_title)));
    // Its last check ends before it does, and until then the test verdict waits.
    else if (repository) engine.requestAwaitingChecks(repository, run.head_sha);
  });
}
