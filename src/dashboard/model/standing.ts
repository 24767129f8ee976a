import { statusCard } from "../../messages/card.ts";
import { nextSteps } from "../../messages/next-steps.ts";
import { describeBlock } from "../../messages/notice-lines.ts";
import { Links, paragraphs } from "../../messages/text/format.ts";
import { type Party, whoseTurn } from "../../pipeline/whose-turn.ts";
import { isFinal } from "../../protocol/names.ts";
import type { IssueView } from "./issue-view.ts";

export interface Viewer {
  readonly login: string;
  readonly isWriter: boolean;
}

const ANYBODY: Viewer = { login: "", isWriter: false };

/** A replay that ends elsewhere than the label says has nothing to tell about what comes next. */
function isFollowed({ basis, status, folded }: IssueView): boolean {
  return basis === "records" || (basis === "replay" && status === folded.state.status);
}

export function turnOf(task: IssueView, viewer: Viewer | null): Party {
  if (isFollowed(task)) return whoseTurn(task.folded, viewer ?? ANYBODY);
  return isFinal(task.status) || task.issue.closed ? "nobody" : "machine";
}

/** What stands in the way, and who must do what, as Markdown. */
export function nextOf(task: IssueView): string {
  const { state, policy, issue } = task.folded;
  if (task.basis === "newer-records") return "A newer epm keeps this issue. Upgrade to read its state.";
  if (!isFollowed(task))
    return turnOf(task, null) === "nobody"
      ? ""
      : "epm has not answered on this issue. If it should have, run `epm doctor`.";
  const links = new Links(issue.url);
  return paragraphs(state.block && describeBlock(state.block, links), nextSteps(state, policy, links));
}

export interface TrackStep {
  readonly title: string;
  readonly standing: "done" | "current" | "stopped" | "skipped" | "ahead";
}

/** The stage that each of replay's findings went past. */
const SKIPPED: Readonly<Record<string, string>> = {
  "no-approval": "Approve",
  "no-review": "Code",
  "unverified-uploads": "Verify",
};

/** The status card's track and its table of facts, read from the card so that the two never disagree. */
export function cardOf({ folded, past, status }: IssueView): { track: TrackStep[]; facts: string } {
  // The card of an archived issue has no track, so it is asked for the last stage that was reached.
  const reached = past.moves.findLast((move) => move.status !== "archived" && move.status !== "blocked");
  const isCutShort = folded.state.status === "archived";
  const state = isCutShort ? { ...folded.state, status: reached?.status ?? "proposed" } : folded.state;
  const parts = statusCard({ ...folded, state }).split("\n\n");
  const skipped = [...past.objections.values()]
    .flat()
    .flatMap(({ kind, code }) => (kind === "skipped" && SKIPPED[code]) || []);
  const track = (parts[1] ?? "").split(" · ").map((text): TrackStep => {
    const [, sign, title = ""] = /^\**(?:([✓▶■]) )?([^*]*)/.exec(text) ?? [];
    if (sign === "✓" && skipped.includes(title)) return { title, standing: "skipped" };
    const isStopped = sign === "■" || status === "archived";
    return { title, standing: !sign ? "ahead" : sign === "✓" ? "done" : isStopped ? "stopped" : "current" };
  });
  const facts = parts.findLast((part) => part.startsWith("|  |  |")) ?? "";
  // The machines have a section of their own, where there is room for them.
  return { track, facts: facts.replace(/\n\| Machine .*/g, "") };
}
