import { present } from "../dashboard/model/present.ts";
import type { Viewer } from "../dashboard/model/summary.ts";
import { isRefusal } from "../github/transport.ts";
import { forTerminal } from "../local/conversation.ts";
import { ledgerReport } from "../messages/campaigns/ledger.ts";
import { statusCard } from "../messages/card.ts";
import { summaryOf } from "../messages/issue-summary.ts";
import {
  type Folded,
  foldTimeline,
  isManaged,
  lastRecorded,
  looksManaged,
} from "../pipeline/history/fold.ts";
import { owedChores } from "../pipeline/publishing/chores.ts";
import { withRunningHours } from "../pipeline/runs/last-progress.ts";
import { type WaitsOn, whoseTurn } from "../pipeline/whose-turn.ts";
import { playBuiltin } from "../roles/builtins.ts";
import { printable } from "./input.ts";
import type { OpenIssue } from "./open-issue.ts";
import { paint } from "./output.ts";
import { terminalText } from "./terminal-text.ts";

export interface IssueReport {
  readonly number: number;
  readonly title: string;
  readonly url: string;
  /** Null until the bot has answered. */
  readonly status: string | null;
  readonly closed: boolean;
  readonly waitsOn: WaitsOn;
  readonly actions: readonly string[];
  readonly next: string;
  readonly gpuHours: { readonly approved: number; readonly used: number };
  /** Only on a campaign that is approved. */
  readonly campaign?: ReturnType<typeof ledgerReport>;
}

export interface Standing {
  readonly folded: Folded;
  readonly report: IssueReport;
  /** As Markdown. */
  readonly card: string;
}

/** A person's next step rests on these. The others can fail for want of a permission, and hold nobody up. */
const RECORDED_CHORES = ["draft", "publish", "file-child", "file-experiment", "file-confirmation"];
const BOT_IS_NEXT = 'epm has something to answer, or a role to play. If it stays silent, run "epm doctor".';

/** Only a writer may ask who is one. */
export async function viewerOn({ facts }: OpenIssue, login: string): Promise<Viewer> {
  return { login, isWriter: await facts.resolve(() => facts.isWriter(login)).catch(unlessRefused) };
}

function unlessRefused(error: unknown): false {
  if (isRefusal(error)) return false;
  throw error;
}

/** The bot is about to write a record: for a comment or an edit that it has yet to answer, or for a built-in role. */
export async function isBotNext(opened: OpenIssue): Promise<boolean> {
  if (!isManaged(opened)) return false;
  const holdsFor = (read: () => Folded): Promise<boolean> =>
    opened.facts
      .resolve(() => {
        const folded = read();
        if (owedChores(folded.state).some((chore) => RECORDED_CHORES.includes(chore.do))) return true;
        return !folded.record || folded.notices.length > 0 || playBuiltin(folded).parts.length > 0;
      })
      .catch(unlessRefused);
  // The first needs nobody's permission, which a reader may not ask for.
  return (
    (await holdsFor(() => lastRecorded(opened))) || holdsFor(() => foldTimeline(opened, { toTheEnd: true }))
  );
}

export async function standingOf(opened: OpenIssue, viewer: Viewer): Promise<Standing> {
  const isNext = await isBotNext(opened);
  return opened.facts.resolve(() => {
    const folded = withRunningHours(present(opened));
    const { issue, record } = folded;
    const { number, title, url, closed } = issue;
    const { status, actions, next, gpuHours } = summaryOf(folded);
    const waitsOn = whoseTurn(folded, viewer);
    const turn = !record
      ? withoutRecord(folded)
      : isNext && waitsOn !== "machine"
        ? ({ waitsOn: "machine", actions: [], next: BOT_IS_NEXT } as const)
        : { waitsOn, actions: actions.map((action) => action.do), next: forTerminal(next) };
    return {
      folded,
      report: {
        number,
        title,
        url,
        status: record ? status : null,
        closed,
        ...turn,
        gpuHours,
        campaign: ledgerReport(folded.state),
      },
      card: record && turn.next !== BOT_IS_NEXT ? statusCard(folded) : turn.next,
    };
  });
}

function withoutRecord({ issue }: Folded): Pick<IssueReport, "waitsOn" | "actions" | "next"> {
  return looksManaged(issue.labels, issue.body) && !issue.closed
    ? {
        waitsOn: "machine",
        actions: [],
        next: 'epm has not answered on this issue. If it should have, run "epm doctor".',
      }
    : {
        waitsOn: "nobody",
        actions: [],
        next: "epm leaves this issue alone: it is closed, is a clean result, or has no run spec and no type label.",
      };
}

export function heading({ number, title, status, closed }: IssueReport): string {
  return `${paint("bold", `#${number}`)} ${printable(title)} ${paint(status === "blocked" ? "red" : "dim", `[${status ?? "new"}${closed ? ", closed" : ""}]`)}`;
}

/** `comments` are Markdown, and go between the heading and the card. */
export function standingText({ report, card }: Standing, ...comments: string[]): string {
  return [`${heading(report)}\n${report.url}`, ...[...comments, card].map(terminalText)].join("\n\n");
}
