import { wakeEngine } from "../../github/runs/engine-runs.ts";
import { forTerminal } from "../../local/conversation.ts";
import { statusCard } from "../../messages/card.ts";
import { nextSteps } from "../../messages/next-steps.ts";
import { describeNotice } from "../../messages/notice-lines.ts";
import { indent, Links } from "../../messages/text/format.ts";
import { decide } from "../../pipeline/decide.ts";
import { type Folded, fold, isManaged, stepOn } from "../../pipeline/history/fold.ts";
import { findCards } from "../../pipeline/history/history.ts";
import { owedChores } from "../../pipeline/publishing/chores.ts";
import { parseMarkers } from "../../protocol/comments/markers.ts";
import { playBuiltin } from "../../roles/builtins.ts";
import { type OpenIssue, withIssue } from "../open-issue.ts";
import { paint, UsageError } from "../output.ts";
import type { RemoteOptions } from "../remote.ts";

interface Action {
  readonly do: "comment" | "chore" | "add-label" | "remove-label" | "dispatch" | "cancel" | "card";
  readonly what: string;
  readonly why: string;
}

interface Options extends RemoteOptions {
  readonly dryRun?: boolean;
  readonly json?: boolean;
}

/** As many built-in roles as can speak in a row. */
const MOST_PASSES = 6;

export function reconcile(target: string, options: Options): Promise<void> {
  return withIssue(target, options, async (snapshot, repository) => {
    const { number } = snapshot.issue;
    if (options.dryRun) return show(snapshot, options);
    // A record counts only if the bot wrote it, so the work cannot be done with a person's token.
    if (snapshot.host !== "actions")
      throw new UsageError(
        `Only the App can do this. Comment /status on #${number} to make it look, or add --dry-run.`,
      );
    await wakeEngine(repository, snapshot.defaultBranch, { issue: String(number) });
    console.log(
      options.json
        ? JSON.stringify({ issue: number, dispatched: true })
        : `Started the engine's workflow for #${number}.`,
    );
  });
}

async function show(snapshot: OpenIssue, { json }: Options): Promise<void> {
  const { issue, facts } = snapshot;
  if (!isManaged(snapshot)) {
    const why = "It is closed, is a clean result, or has no run spec and no status or type label.";
    console.log(
      json
        ? JSON.stringify({ issue: issue.number, managed: false, status: null, actions: [], next: why })
        : `epm leaves #${issue.number} alone. ${why}`,
    );
    return;
  }
  const { folded, actions } = await facts.resolve(() => dryRun(fold(snapshot)));
  const { status } = folded.state;
  const next = forTerminal(nextSteps(folded.state, folded.policy, new Links(issue.url)));
  if (json) return console.log(JSON.stringify({ issue: issue.number, managed: true, status, actions, next }));
  const lines = actions.map(
    (action) => `${paint("bold", action.do.padEnd(13))}${action.what}\n${indent(indent(action.why))}`,
  );
  console.log(
    [
      ...(lines.length > 0 ? lines : ["epm has nothing to do."]),
      `\n#${issue.number} would then be at ${status}.`,
      next,
    ]
      .join("\n")
      .trim(),
  );
}

/** The engine's own steps, with nothing written. What comes after a chore or a free slot cannot be known. */
function dryRun(read: Folded): { folded: Folded; actions: Action[] } {
  const links = new Links(read.issue.url);
  const actions: Action[] = [];
  let folded = read;
  for (let pass = 0; pass < MOST_PASSES; pass++) {
    const { folded: played, parts } = playBuiltin(folded);
    const now = played.complete ? stepOn(played, { type: "agents" }) : played;
    if (now.notices.length === 0 && (now.record || pass > 0)) break;
    const kind = parseMarkers(parts[0] ?? "")[0]?.kind;
    const reasons = now.notices.flatMap((notice) =>
      notice.type === "moved"
        ? `The status goes from ${notice.from} to ${notice.to}.`
        : (describeNotice(notice, now, links) ?? []),
    );
    const why =
      forTerminal(reasons.join("\n")) || (kind ? "It is that built-in role's turn." : "The issue is new.");
    actions.push({ do: "comment", what: kind ? `the built-in ${kind}` : "an answer", why });
    // The comment would hold the built-in's marker, which the next role needs to have been shown.
    const state = structuredClone(now.state);
    if (state.plan) state.plan.shownIn ??= "0";
    folded = { ...now, state, notices: [] };
  }
  const { addLabels, removeLabels, dispatch, cancel } = decide(folded);
  const [card] = findCards(folded.issue, folded.policy.app);
  const byState = `The labels must match the state, whose status is ${folded.state.status}.`;
  actions.push(
    ...owedChores(folded.state).map(
      (chore): Action => ({
        do: "chore",
        what: chore.do,
        why: "The state calls for it, and it has not been done.",
      }),
    ),
    ...cancel.map(
      ({ run, force }): Action => ({
        do: "cancel",
        what: `run ${run}${force ? ", by force" : ""}`,
        why: "Its job was cancelled, and it has not ended.",
      }),
    ),
    ...addLabels.map((what): Action => ({ do: "add-label", what, why: byState })),
    ...removeLabels.map((what): Action => ({ do: "remove-label", what, why: byState })),
    ...dispatch.map(
      ({ id }): Action => ({
        do: "dispatch",
        what: `job ${id}`,
        why: "It is wanted, and GitHub lists no run for it.",
      }),
    ),
  );
  const isQueued = folded.state.jobs.some((job) => job.waits && !job.ended);
  if (!card || ((actions.length > 0 || !isQueued) && card.body.trim() !== statusCard(folded)))
    actions.push({ do: "card", what: card ? "edit" : "post", why: "It must show the state." });
  return { folded, actions };
}
