import PQueue from "p-queue";
import { present } from "../../dashboard/model/present.ts";
import { fullNameOf, type Repository } from "../../github/client.ts";
import { type IssueSummary, listIssues } from "../../github/issues/list-issues.ts";
import { isRefusal } from "../../github/transport.ts";
import { viewerOf } from "../../github/viewer.ts";
import { forTerminal } from "../../local/conversation.ts";
import { statusCard } from "../../messages/card.ts";
import { nextSteps } from "../../messages/next-steps.ts";
import { indent, Links } from "../../messages/text/format.ts";
import { type Folded, looksManaged } from "../../pipeline/history/fold.ts";
import { nextActions } from "../../pipeline/next-actions.ts";
import { budgetOf } from "../../pipeline/state/state-queries.ts";
import { type Party, whoseTurn } from "../../pipeline/whose-turn.ts";
import { isFinal, labelledStatus, labelValues } from "../../protocol/names.ts";
import { printable } from "../input.ts";
import { openIssue } from "../open-issue.ts";
import { paint } from "../output.ts";
import { type RemoteOptions, requireIssue, withRepository } from "../remote.ts";

interface Standing {
  readonly number: number;
  readonly title: string;
  readonly url: string;
  /** Null until the bot has answered. */
  readonly status: string | null;
  readonly waitsOn: Party;
  readonly actions: readonly string[];
  readonly next: string;
  readonly gpuHours: { readonly approved: number; readonly used: number };
}

const READS_AT_ONCE = 8;
const HEADINGS: Readonly<Record<Party, string>> = {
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
              standing: statusOf(folded, login, isWriter ?? false),
              card: folded.record ? statusCard(folded) : withoutRecord(folded).next,
            };
          }),
      ),
    );
    const [only] = number === null ? [] : found;
    const standings = found.map(({ standing }) => standing);
    if (options.json)
      console.log(
        JSON.stringify(only?.standing ?? { repo: fullNameOf(repository), user: login, issues: standings }),
      );
    else
      console.log(
        only
          ? `${heading(only.standing)}\n${only.standing.url}\n\n${forTerminal(only.card)}`
          : overview(standings, login),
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

function withoutRecord({ issue }: Folded): Pick<Standing, "waitsOn" | "next"> {
  return looksManaged(issue.labels, issue.body) && !issue.closed
    ? { waitsOn: "machine", next: 'epm has not answered on this issue. If it should have, run "epm doctor".' }
    : {
        waitsOn: "nobody",
        next: "epm leaves this issue alone: it is closed, is a clean result, or has no run spec and no type label.",
      };
}

function statusOf(folded: Folded, login: string, isWriter: boolean): Standing {
  const { issue, state, policy, record } = folded;
  const { number, title, url } = issue;
  return {
    number,
    title,
    url,
    status: record ? state.status : null,
    waitsOn: record ? whoseTurn(folded, { login, isWriter }) : withoutRecord(folded).waitsOn,
    actions: record ? nextActions(state, policy).map((action) => action.do) : [],
    next: record ? forTerminal(nextSteps(state, policy, new Links(url))) : withoutRecord(folded).next,
    gpuHours: budgetOf(state),
  };
}

function heading({ number, title, status }: Standing): string {
  return `${paint("bold", `#${number}`)} ${printable(title)} ${paint(status === "blocked" ? "red" : "dim", `[${status ?? "new"}]`)}`;
}

function overview(standings: readonly Standing[], login: string): string {
  const sections = Object.entries(HEADINGS).flatMap(([party, title]) => {
    const own = standings.filter(({ waitsOn }) => waitsOn === party);
    if (own.length === 0) return party === "you" ? `Nothing waits on ${printable(login)}.` : [];
    return [paint("bold", title), ...own.map((one) => indent(`${heading(one)}\n${indent(one.next)}`))].join(
      "\n",
    );
  });
  return sections.join("\n\n");
}
