import PQueue from "p-queue";
import { present } from "../../dashboard/model/present.ts";
import { fullNameOf, type Repository } from "../../github/client.ts";
import { type IssueSummary, listIssues } from "../../github/issues/list-issues.ts";
import { isRefusal } from "../../github/transport.ts";
import { viewerOf } from "../../github/viewer.ts";
import { forTerminal } from "../../local/conversation.ts";
import { statusCard } from "../../messages/card.ts";
import { summaryOf } from "../../messages/issue-summary.ts";
import { indent } from "../../messages/text/format.ts";
import { type Folded, looksManaged } from "../../pipeline/history/fold.ts";
import { type WaitsOn, whoseTurn } from "../../pipeline/whose-turn.ts";
import { isFinal, labelledStatus, labelValues } from "../../protocol/names.ts";
import { printable } from "../input.ts";
import { openIssue } from "../open-issue.ts";
import { paint } from "../output.ts";
import { type RemoteOptions, requireIssue, withRepository } from "../remote.ts";

interface IssueReport {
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
}

const READS_AT_ONCE = 8;
const HEADINGS: Readonly<Record<WaitsOn, string>> = {
  you: "Waiting on you",
  others: "Waiting on somebody else",
  machine: "Under way",
  nobody: "Finished",
};

export function status(
  target: string | undefined,
  options: RemoteOptions & { readonly json?: boolean },
): Promise<void> {
  const { number, repo = options.repo } =
    target === undefined ? { number: null, repo: undefined } : requireIssue(target);
  return withRepository({ ...options, repo }, async (repository) => {
    const { login } = await viewerOf(repository);
    const numbers = number === null ? await activeIssues(repository) : [number];
    const reads = new PQueue({ concurrency: READS_AT_ONCE });
    const issues = await reads.addAll(numbers.map((one) => () => openIssue(repository, one)));
    const facts = issues[0]?.facts;
    // Only a writer may ask who is one.
    const isWriter = await facts
      ?.resolve(() => facts.isWriter(login))
      .catch((error: unknown) => (isRefusal(error) ? false : Promise.reject(error)));
    const found = await reads.addAll(
      issues.map(
        (issue) => () =>
          issue.facts.resolve(() => {
            const folded = present(issue);
            return {
              report: reportOf(folded, login, isWriter ?? false),
              card: folded.record ? statusCard(folded) : withoutRecord(folded).next,
            };
          }),
      ),
    );
    const [only] = number === null ? [] : found;
    const reports = found.map(({ report }) => report);
    if (options.json)
      console.log(
        JSON.stringify(only?.report ?? { repo: fullNameOf(repository), user: login, issues: reports }),
      );
    else
      console.log(
        only
          ? `${heading(only.report)}\n${only.report.url}\n\n${forTerminal(only.card)}`
          : overview(reports, login),
      );
  });
}

async function activeIssues(repository: Repository): Promise<number[]> {
  const { issues } = await listIssues(repository, null);
  return issues.filter(isActive).map(({ number }) => number);
}

export function isActive({ labels, body, closed }: IssueSummary): boolean {
  // A machine bills whatever has become of its issue.
  if (labelValues(labels, "pod").some((stage) => stage === "running" || stage === "stopped")) return true;
  const status = labelledStatus(labels);
  return looksManaged(labels, body) && !isFinal(status) && (!closed || status === "running");
}

function withoutRecord({ issue }: Folded): Pick<IssueReport, "waitsOn" | "next"> {
  return looksManaged(issue.labels, issue.body) && !issue.closed
    ? { waitsOn: "machine", next: 'epm has not answered on this issue. If it should have, run "epm doctor".' }
    : {
        waitsOn: "nobody",
        next: "epm leaves this issue alone: it is closed, is a clean result, or has no run spec and no type label.",
      };
}

function reportOf(folded: Folded, login: string, isWriter: boolean): IssueReport {
  const { issue, record } = folded;
  const summary = summaryOf(folded);
  const { number, title, url } = issue;
  return {
    number,
    title,
    url,
    status: record ? summary.status : null,
    closed: issue.closed,
    waitsOn: record ? whoseTurn(folded, { login, isWriter }) : withoutRecord(folded).waitsOn,
    actions: record ? summary.actions.map((action) => action.do) : [],
    next: record ? forTerminal(summary.next) : withoutRecord(folded).next,
    gpuHours: summary.gpuHours,
  };
}

function heading({ number, title, status, closed }: IssueReport): string {
  return `${paint("bold", `#${number}`)} ${printable(title)} ${paint(status === "blocked" ? "red" : "dim", `[${status ?? "new"}${closed ? ", closed" : ""}]`)}`;
}

function overview(reports: readonly IssueReport[], login: string): string {
  const sections = Object.entries(HEADINGS).flatMap(([who, title]) => {
    const own = reports.filter(({ waitsOn }) => waitsOn === who);
    if (own.length === 0) return who === "you" ? `Nothing waits on ${printable(login)}.` : [];
    return [paint("bold", title), ...own.map((one) => indent(`${heading(one)}\n${indent(one.next)}`))].join(
      "\n",
    );
  });
  return sections.join("\n\n");
}
