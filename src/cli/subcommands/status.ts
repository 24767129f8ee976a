import PQueue from "p-queue";
import { fullNameOf, type Repository } from "../../github/client.ts";
import { type IssueSummary, listIssues } from "../../github/issues/list-issues.ts";
import { viewerOf } from "../../github/viewer.ts";
import { indent } from "../../messages/text/format.ts";
import { looksManaged } from "../../pipeline/history/fold.ts";
import type { WaitsOn } from "../../pipeline/whose-turn.ts";
import { isFinal, labelledStatus, labelValues } from "../../protocol/names.ts";
import { printable } from "../input.ts";
import { heading, type IssueReport, standingOf, standingText, viewerOn } from "../issue-report.ts";
import { openIssue } from "../open-issue.ts";
import { paint } from "../output.ts";
import { type RemoteOptions, requireIssue, withRepository } from "../remote.ts";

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
    const viewer = issues[0] ? await viewerOn(issues[0], login) : { login, isWriter: false };
    const found = await reads.addAll(issues.map((issue) => () => standingOf(issue, viewer)));
    const [only] = number === null ? [] : found;
    const reports = found.map(({ report }) => report);
    if (options.json)
      console.log(
        JSON.stringify(only?.report ?? { repo: fullNameOf(repository), user: login, issues: reports }),
      );
    else console.log(only ? standingText(only) : overview(reports, login));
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
