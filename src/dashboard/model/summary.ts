import { summaryOf, type TrackStep, type TrackTitle, trackOf } from "../../messages/issue-summary.ts";
import { dollars, type Fact, factTable, hours, paragraphs } from "../../messages/text/format.ts";
import type { Guard } from "../../pipeline/notices.ts";
import { type WaitsOn, whoseTurn } from "../../pipeline/whose-turn.ts";
import { isFinal } from "../../protocol/names.ts";
import type { ShownStatus } from "../filter.ts";
import type { IssueView } from "./issue-view.ts";
import { hasEarlierPlans, usageOf } from "./usage.ts";

export interface Viewer {
  readonly login: string;
  readonly isWriter: boolean;
}

const ANYBODY: Viewer = { login: "", isWriter: false };

/** A replay that ends elsewhere than the label says has nothing to tell about what comes next. */
function isFollowed({ basis, status, folded }: IssueView): boolean {
  return basis === "records" || (basis === "replay" && status === folded.state.status);
}

export function turnOf(task: IssueView, viewer: Viewer | null): WaitsOn {
  if (isFollowed(task)) return whoseTurn(task.folded, viewer ?? ANYBODY);
  return isFinal(task.status) || task.issue.closed ? "nobody" : "machine";
}

/** An issue that was closed half-way is at no status that anybody will move it on from. */
export function shownStatus(task: IssueView): ShownStatus {
  return task.issue.closed && !isFinal(task.status) && turnOf(task, null) === "nobody"
    ? "closed"
    : task.status;
}

/** What stands in the way, and who must do what, as Markdown. */
export function nextOf(task: IssueView): string {
  if (task.basis === "newer-records") return "A newer epm keeps this issue. Upgrade to read its state.";
  if (!isFollowed(task))
    return turnOf(task, null) === "nobody"
      ? ""
      : "epm has not answered on this issue. If it should have, run `epm doctor`.";
  const { blockedBy, next } = summaryOf(task.folded);
  return paragraphs(blockedBy, next);
}

export interface ShownStep {
  readonly title: TrackTitle;
  readonly progress: TrackStep["progress"] | "skipped";
}

/** The step that each of replay's violations went past. */
const SKIPPED: Readonly<Record<string, TrackTitle>> = {
  "no-approval": "Approve",
  "no-review": "Code",
  "unverified-uploads": "Verify",
} satisfies Partial<Record<Guard, TrackTitle>>;

/** The status card's track and facts, with what only the issue's past can add. */
export function cardOf(task: IssueView, now: number): { track: ShownStep[]; facts: string; ledger: string } {
  const { folded, past } = task;
  const isOver = ["archived", "closed"].includes(shownStatus(task));
  const summary = summaryOf(folded);
  const skipped = [...past.objections.values()]
    .flat()
    .flatMap(({ kind, code }) => (kind === "skipped" && SKIPPED[code]) || []);
  // The card of an archived issue has no track. Here it shows how far the issue got.
  const reached = past.moves.findLast((move) => move.status !== "archived" && move.status !== "blocked");
  const steps =
    summary.status === "archived"
      ? trackOf(folded.state, reached?.status ?? "proposed", true)
      : summary.track;
  const track = steps.map(({ title, progress }): ShownStep => {
    if (progress === "done" && skipped.includes(title)) return { title, progress: "skipped" };
    // A replay can end short of the label.
    return { title, progress: progress === "current" && isOver ? "stopped" : progress };
  });
  // The machines have a section of their own, where there is room for them.
  const facts = summary.facts.filter(({ isMachine }) => !isMachine);
  return {
    track,
    facts: factTable(facts.flatMap((fact) => withTotals(fact, task, now))),
    ledger: summary.ledger,
  };
}

/** The card counts the plan in force and what was billed. The lists count more, and a reader must find both here. */
function withTotals(fact: Fact, task: IssueView, now: number): Fact[] {
  const { approved, used, accruing } = usageOf(task, now);
  if (fact.name === "GPU-hours" && hasEarlierPlans(task))
    return [
      { ...fact, name: "GPU-hours, this plan" },
      { name: "GPU-hours, all plans", value: `${hours(used)} used of ${hours(approved)} approved` },
    ];
  if (fact.name === "Rent" && accruing > 0)
    return [fact, { name: "Rent, still running", value: `about ${dollars(accruing)} so far` }];
  return [fact];
}
