import { setTimeout as sleep } from "node:timers/promises";
import { traitsOf } from "../../config/stores/index.ts";
import { present } from "../../dashboard/model/present.ts";
import { fullNameOf, type Repository } from "../../github/client.ts";
import { packagePath } from "../../install/package-root.ts";
import { duration, Links } from "../../messages/text/format.ts";
import type { Folded } from "../../pipeline/history/fold.ts";
import { followsBug } from "../../pipeline/runs/drops.ts";
import { liveJobs } from "../../pipeline/state/state-queries.ts";
import { selectCells } from "../../protocol/spec/cell-selection.ts";
import { LOG_PAUSES, SETUP } from "../../runner/logs/provenance.ts";
import { newPartOf } from "../../runner/logs/stored-log.ts";
import { type StoredLog, withStoredRun } from "../../runner/stores/stored-run.ts";
import { printable } from "../input.ts";
import { cellsNamed, cellsOn, titlesOf } from "../named-cells.ts";
import { type OpenIssue, withIssue } from "../open-issue.ts";
import { paint, UsageError } from "../output.ts";
import type { RemoteOptions } from "../remote.ts";
import { harmless } from "../terminal-text.ts";
import { watchIssue } from "../watch-issue.ts";

interface Options extends RemoteOptions {
  readonly follow?: boolean;
  readonly tail?: number;
  readonly json?: boolean;
}

/** Each log can have 10 MB. */
const MOST_CELLS = 20;
const FOLLOW_PAUSES = { folder: 1_000, other: 30_000 };

export function logs(target: string, name: string | undefined, options: Options): Promise<void> {
  return withIssue(target, options, async (opened, repository) => {
    const folded = await opened.facts.resolve(() => present(opened));
    const { number } = opened.issue;
    if (folded.state.jobs.length === 0)
      throw new Error(
        `Issue ${number} has had no job, so it has no logs. "epm show ${number}" says what it waits for.`,
      );
    const { titles, ifNone } = await titlesFor(name, opened, folded);
    const read = (now: Folded, isFollowing: boolean): Promise<{ found: StoredLog[]; whereabouts: string }> =>
      withStoredRun(now, fullNameOf(repository), packagePath("action/python"), async (run) => {
        let found = await run.logsOf(titles, { onlyPresent: isFollowing });
        // When the setup fails, no cell starts.
        if (found.length === 0 && name === undefined && !isFollowing) found = await run.logs(SETUP);
        return { found, whereabouts: run.whereabouts };
      });
    const printer = new Printer(options, titles.length === 1);
    const last = options.follow ? await follow(repository, folded, read, printer) : folded;
    const { found, whereabouts } = await read(last, false);
    printer.print(found);
    if (found.length === 0)
      throw (
        ifNone ??
        new Error(
          `No log of ${titlesOf(titles.map((title) => ({ title })))} is stored. ${liveJobs(last.state).length > 0 ? `It may not have started: "--follow" waits for it. ` : ""}${whereabouts}`,
        )
      );
    if (options.json && !options.follow) {
      const logs = found.map(({ text, provenance }) => ({
        ...{ cell: provenance.cell, job: provenance.job, text: lastLines(text, options.tail), provenance },
      }));
      console.log(JSON.stringify({ issue: number, logs }));
    } else if (found.some(({ provenance }) => provenance.ended === null))
      console.error("epm: That is the log as it was last stored, while the cell ran.");
  });
}

/** Without a name: the cells that failed, if some did. A name that the plan lacks may be an earlier plan's cell. */
async function titlesFor(
  name: string | undefined,
  opened: OpenIssue,
  folded: Folded,
): Promise<{ titles: string[]; ifNone?: unknown }> {
  const all = await cellsOn(opened, folded);
  if (name !== undefined && /^@?setup$/.test(name) && selectCells(name, all).cells.length === 0)
    return { titles: [SETUP] };
  const { state } = folded;
  const failed = state.block?.reason === "failure" ? state.block.failure.cells : [];
  const indexes = followsBug(state) ? state.run.failedCells : failed;
  let cells = indexes.length > 0 ? all.filter(({ index }) => indexes.includes(index)) : all;
  try {
    if (name !== undefined) cells = cellsNamed(name, all);
  } catch (error) {
    return { titles: [name ?? ""], ifNone: error };
  }
  if (cells.length === 0 || cells.length > MOST_CELLS)
    throw new UsageError(
      `That is ${cells.length} cells, and from 1 to ${MOST_CELLS} can be shown. Name some${cells.length > 0 ? ` of: ${titlesOf(cells)}` : "."}`,
    );
  return { titles: cells.map(({ title }) => title) };
}

/** Prints until the cells have ended, or no job is left. Resolves to the issue as it was last seen. */
async function follow(
  repository: Repository,
  start: Folded,
  read: (now: Folded, isFollowing: boolean) => Promise<{ found: StoredLog[] }>,
  printer: Printer,
): Promise<Folded> {
  let folded = start;
  if (!isUnderWay(folded)) return folded;
  const [store] = Object.values(folded.policy.config.stores);
  const kind = store && traitsOf(store).isPlainFolder ? "folder" : "other";
  const pace = start.issue.url.startsWith("http://127.0.0.1:") && kind === "folder" ? null : LOG_PAUSES[kind];
  const run = liveJobs(folded.state)[0]?.claim?.run;
  if (pace)
    console.error(
      `epm: A job stores its logs every ${duration(pace.shortest / 1_000)} to ${duration(pace.longest / 1_000)}.${run ? ` For each line as it comes, open ${new Links(start.issue.url).repository}/actions/runs/${run}` : ""}`,
    );
  const over = new AbortController();
  const watching = (async () => {
    for await (const opened of watchIssue(repository, start.issue.number, { signal: over.signal })) {
      folded = await opened.facts.resolve(() => present(opened));
      if (!isUnderWay(folded)) break;
    }
  })().finally(() => over.abort());
  watching.catch(() => {});
  try {
    while (!over.signal.aborted) {
      const { found } = await read(folded, true);
      printer.print(found);
      if (printer.isForOneCell && found.at(-1)?.provenance.ended === "passed") break;
      await sleep(FOLLOW_PAUSES[kind], null, { signal: over.signal }).catch(() => {});
    }
  } finally {
    over.abort();
  }
  await watching;
  return folded;
}

function isUnderWay({ state }: Folded): boolean {
  return liveJobs(state).length > 0 || (state.status === "running" && state.approval !== null);
}

function lastLines(text: string, lines: number | undefined): string {
  return lines === undefined
    ? text
    : text
        .split(/(?<=\n)/)
        .slice(-lines)
        .join("");
}

/** Prints what it has not printed yet, under a heading wherever there is more than one log. */
class Printer {
  private readonly printed = new Map<string, string>();
  private current = "";
  private isMidLine = false;

  constructor(
    private readonly options: Options,
    readonly isForOneCell: boolean,
  ) {}

  print(found: readonly StoredLog[]): void {
    const { json, follow, tail } = this.options;
    for (const { text: whole, provenance } of json && !follow ? [] : found) {
      const { cell, job } = provenance;
      const title = printable(`==> ${cell}, job ${job} <==`);
      const before = this.printed.get(title);
      const text = before === undefined ? lastLines(whole, tail) : newPartOf(whole, before);
      this.printed.set(title, whole);
      if (text === "") continue;
      if (json) {
        console.log(JSON.stringify({ cell, job, text }));
        continue;
      }
      if (this.current !== title && (found.length > 1 || !this.isForOneCell || cell === SETUP))
        process.stdout.write(`${this.isMidLine ? "\n" : ""}${paint("bold", title)}\n`);
      process.stdout.write(harmless(text));
      [this.current, this.isMidLine] = [title, !text.endsWith("\n")];
    }
  }
}
