import { hostingOf } from "../../config/hosting.ts";
import type { Repository } from "../../github/client.ts";
import { foldReading } from "../../github/issues/fold-reading.ts";
import { type IssueReading, readIssue } from "../../github/issues/read-issue.ts";
import type { Folded } from "../../pipeline/history/fold.ts";
import { otherAppOnIssue } from "../../pipeline/history/history.ts";
import type { State } from "../../pipeline/state/state.ts";
import type { Check } from "../doctor-checks.ts";

export interface Look extends Folded {
  readonly reading: IssueReading;
  /** What the bot itself has recorded, where `state` includes what it has yet to answer. */
  readonly recorded: State | null;
}

export type Verdict = Pick<Check, "result" | "message" | "fix">;

export function worked(message: string): Verdict {
  return { result: "ok", message, fix: null };
}

export function broke(message: string, fix: string): Verdict {
  return { result: "problem", message, fix };
}

export function unsettled(message: string, fix: string | null = null): Verdict {
  return { result: "unknown", message, fix };
}

const POLL = { first: 250, longest: 10_000 };

/** The smoke test's issue, as the person who runs it sees it. */
export class SmokeIssue {
  constructor(
    readonly repository: Repository,
    readonly number: number,
    /** How long each wait may take. */
    readonly minutes: number,
    private readonly stop?: AbortSignal,
  ) {}

  get address(): { owner: string; repo: string; issue_number: number } {
    return { ...this.repository.name, issue_number: this.number };
  }

  async look(): Promise<Look> {
    const reading = await readIssue(this.repository, this.number);
    if (!reading) throw new Error(`Issue ${this.number} has been deleted.`);
    const named = { login: hostingOf(reading.configText).app, bot: true };
    const folded = await foldReading(
      this.repository,
      reading,
      otherAppOnIssue(reading.issue, named) ?? named,
    );
    return { ...folded, reading, recorded: folded.record?.state ?? null };
  }

  /** The first look that shows it, or the last one when the time is up. */
  async until(isThere: (look: Look) => unknown): Promise<Look> {
    const { clock } = this.repository;
    const deadline = clock.now() + this.minutes * 60_000;
    for (let pause = POLL.first; ; pause = Math.min(POLL.longest, pause * 1.3)) {
      this.stop?.throwIfAborted();
      const look = await this.look();
      if (isThere(look) || clock.now() >= deadline) return look;
      await clock.sleep(pause);
    }
  }

  /** Resolves to the comment's id. */
  async say(body: string): Promise<string> {
    return String((await this.repository.rest.issues.createComment({ ...this.address, body })).data.id);
  }
}
