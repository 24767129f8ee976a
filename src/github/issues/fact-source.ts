import type { Issue } from "../../pipeline/history/timeline.ts";
import type { CheckFact, Facts, RefFact, RunFact } from "../../pipeline/policy.ts";
import { claimedRun, type Dispatchable, isReaper } from "../../pipeline/state/agent-state.ts";
import type { Repository } from "../client.ts";
import { readChecks } from "../repository/checks.ts";
import { readFileBytes } from "../repository/read-file.ts";
import { readChangedLines, readRef } from "../repository/refs.ts";
import { readRuns } from "../runs/runs.ts";
import { unlessStatus } from "../transport.ts";
import { listIssues } from "./list-issues.ts";
import { type IssueReading, readIssue } from "./read-issue.ts";

/** GitHub holds no larger file. */
const LARGEST_FILE = 100 * 2 ** 20;

class MissingFact extends Error {
  constructor(readonly fetch: () => Promise<void>) {
    super("A fact was asked for outside FactSource.resolve.");
  }
}

/** The facts of one reconcile. Nothing outlives it, so an approver is always checked afresh. */
export class FactSource implements Facts {
  private readonly writers = new Map<string, boolean>();
  private readonly refs = new Map<string, RefFact | null>();
  private readonly diffs = new Map<string, number | null>();
  private readonly checksByCommit = new Map<string, readonly CheckFact[]>();
  private readonly issues = new Map<string, Issue | null>();
  private readonly listings = new Map<string, ReturnType<Facts["labelled"]>>();
  private readonly files = new Map<string, Buffer | null>();
  private readonly runsByJob = new Map<string, readonly RunFact[]>();

  /** `onRunEnded` lets the caller re-read the issue, since a run posts its markers just before it ends. */
  constructor(
    private readonly repository: Repository,
    private readonly onRunEnded: () => Promise<void> = async () => {},
    readonly place: Facts["place"] = () => null,
  ) {}

  /** Runs a pure computation, fetching each fact that it turns out to need. */
  async resolve<Value>(compute: () => Value): Promise<Value> {
    for (;;) {
      try {
        return compute();
      } catch (error) {
        if (!(error instanceof MissingFact)) throw error;
        await error.fetch();
      }
    }
  }

  isWriter(login: string): boolean {
    return lookUp(this.writers, login, async () => {
      const { rest, name } = this.repository;
      // Any other failure is thrown: the command then waits, and is neither run nor refused.
      const reply = await unlessStatus(
        [404],
        rest.repos.getCollaboratorPermissionLevel({ ...name, username: login }),
      );
      return reply?.data.permission === "admin" || reply?.data.permission === "write";
    });
  }

  ref(name: string): RefFact | null {
    return lookUp(this.refs, name, async () => {
      const fact = await readRef(this.repository, name);
      if (fact) this.refs.set(fact.commit, fact);
      return fact;
    });
  }

  runs(job: Dispatchable): readonly RunFact[] {
    return lookUp(this.runsByJob, runsKey(job), async () => {
      const runs = await readRuns(this.repository, job);
      if (!isReaper(job) && !job.reported && runs.some((run) => run.completed)) await this.onRunEnded();
      return runs;
    });
  }

  changedLines(base: string, head: string): number | null {
    return lookUp(this.diffs, `${base} ${head}`, () => readChangedLines(this.repository, base, head));
  }

  checks(commit: string): readonly CheckFact[] {
    return lookUp(this.checksByCommit, commit, () => readChecks(this.repository, commit));
  }

  issue(number: number): Issue | null {
    return lookUp(
      this.issues,
      String(number),
      async () => (await readIssue(this.repository, number))?.issue ?? null,
    );
  }

  labelled(label: string): ReturnType<Facts["labelled"]> {
    return lookUp(this.listings, label, async () =>
      (await listIssues(this.repository, null, [label])).issues.map(({ number, comments }) => ({
        number,
        lastComment: comments.nodes[0]?.fullDatabaseId ?? null,
      })),
    );
  }

  file(commit: string, path: string): Buffer | null {
    return lookUp(this.files, `${commit} ${path}`, () =>
      readFileBytes(this.repository, commit, path, LARGEST_FILE),
    );
  }

  /** An issue that the bot has just written, which a read might not show yet. */
  assumeText(number: number, { title, body }: { readonly title: string; readonly body: string }): void {
    const blank = {
      number,
      url: "",
      labels: [],
      closed: false,
      createdAt: 0,
      updatedAt: 0,
      editedAt: null,
      timeline: [],
    };
    const known = this.issues.get(String(number)) ?? { ...blank, author: { login: "", bot: true } };
    this.issues.set(String(number), { ...known, title, body });
  }

  /** The default branch, as the reading of an issue showed it. */
  assumeHead({ defaultBranch, head }: IssueReading): void {
    if (head) for (const name of ["HEAD", defaultBranch, head.commit]) this.refs.set(name, head);
  }

  /** A job that has only now been recorded cannot have a run. */
  assumeNoRuns(job: Dispatchable): void {
    this.runsByJob.set(job.id, []);
  }
}

function runsKey(job: Dispatchable): string {
  const run = claimedRun(job);
  return run ? `${job.id} ${run}` : job.id;
}

function lookUp<Value>(known: Map<string, Value>, key: string, fetchValue: () => Promise<Value>): Value {
  if (known.has(key)) return known.get(key) as Value;
  throw new MissingFact(async () => void known.set(key, await fetchValue()));
}
