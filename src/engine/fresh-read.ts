import type { Repository } from "../github/client.ts";
import { type IssueReading, readIssue } from "../github/issues/read-issue.ts";
import { type Issue, isAtOrAfter } from "../pipeline/history/timeline.ts";
import type { Memory } from "./memory.ts";

const WAITS = [200, 500, 1_000, 2_000];
/** A comment that has not appeared after this long never will. */
const LONGEST_LAG = 5 * 60_000;

export class StaleReadError extends Error {}

export function lacks(issue: Issue, expected: Memory["written"], now: number): boolean {
  if (!expected || now > expected.at + LONGEST_LAG) return false;
  return !issue.timeline.some((item) =>
    item.type === "comment"
      ? isAtOrAfter(item.id, expected.id)
      : item.type === "deletion" && item.at >= expected.at,
  );
}

/** Acting on a read that lacks our own last record would repeat that record's work. */
export async function readFresh(
  repository: Repository,
  number: number,
  memory: Memory,
): Promise<IssueReading | null> {
  for (let attempt = 0; ; attempt++) {
    const reading = await readIssue(repository, number);
    if (!reading || !lacks(reading.issue, memory.written, repository.clock.now())) return reading;
    const wait = WAITS[attempt];
    if (wait === undefined)
      throw new StaleReadError(`GitHub does not show comment ${memory.written?.id} yet.`);
    await repository.clock.sleep(wait);
  }
}
