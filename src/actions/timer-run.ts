import { hostingOf } from "../config/hosting.ts";
import type { Repository } from "../github/client.ts";
import { foldReading } from "../github/issues/fold-reading.ts";
import { readIssue } from "../github/issues/read-issue.ts";
import { readConfig } from "../github/repository/read-config.ts";
import { wakeEngine } from "../github/runs/engine-runs.ts";
import { spendingDeadline } from "../pipeline/spending-deadlines.ts";

const MINUTE = 60_000;
/** GitHub ends a hosted job after six hours. The engine then starts another. */
const LONGEST_RUN = 340 * MINUTE;
/** Each look is a call, of the 1,000 an hour that the jobs share. */
const PAUSES = { shortest: 20_000, longest: 5 * MINUTE };

/**
 * Wakes the engine at an issue's first deadline on spending past `after`. GitHub's schedule can be hours late, and
 * it has no other way to wait than a job. This one ends as soon as there is nothing left to wait for.
 */
export async function runTimer(repository: Repository, number: number, after: number): Promise<void> {
  const { clock } = repository;
  const { configText, defaultBranch } = await readConfig(repository);
  const app = { login: hostingOf(configText).app, bot: true };
  const readDeadline = async (): Promise<number | null> => {
    const reading = await readIssue(repository, number);
    return (
      reading && spendingDeadline((await foldReading(repository, reading, app)).state, after, clock.now())
    );
  };
  const startedAt = clock.now();
  for (let known = startedAt + LONGEST_RUN; ; ) {
    // While GitHub does not answer, the last deadline stands.
    const deadline = await readDeadline().catch(() => known);
    if (deadline === null) return;
    known = Math.min(deadline, startedAt + LONGEST_RUN);
    const now = clock.now();
    if (now >= known) return wakeEngine(repository, defaultBranch, { issue: String(number) });
    await clock.sleep(
      Math.min(known - now, PAUSES.longest, Math.max(PAUSES.shortest, (now - startedAt) / 4)),
    );
  }
}
