import { LOCK_REASONS } from "../../protocol/github-limits.ts";
import type { Repository } from "../client.ts";
import { statusOf } from "../transport.ts";

/** A job and the engine can write at once, and one may lock the issue again before the other is done. */
const MOST_TRIES = 4;

/**
 * GitHub lets no bot comment on a locked issue, but lets it lift the lock. So a write that is refused for
 * that reason is made with the lock lifted, and the lock is put back.
 */
export async function despiteLock<Value>(
  repository: Repository,
  issue_number: number,
  write: () => Promise<Value>,
): Promise<Value> {
  const { rest, name } = repository;
  let lifted: { reason: string | null } | null = null;
  try {
    for (let tries = 1; ; tries++) {
      try {
        return await write();
      } catch (error) {
        if (statusOf(error) !== 403 || !/\blocked\b/i.test(String(error)) || tries === MOST_TRIES)
          throw error;
      }
      const { data } = await rest.issues.get({ ...name, issue_number });
      if (!data.locked) continue;
      lifted = { reason: data.active_lock_reason ?? null };
      await rest.issues.unlock({ ...name, issue_number });
    }
  } finally {
    // The write stands even if this fails. The engine then finds the lock lifted, and puts it back.
    if (lifted) await lockIssue(repository, issue_number, lifted.reason).catch(() => {});
  }
}

/** `reason` is in REST's spelling or GraphQL's. */
export async function lockIssue(
  { rest, name }: Repository,
  issue_number: number,
  reason: string | null,
): Promise<void> {
  const letters = (text: string | null): string | undefined => text?.toLowerCase().replace(/[^a-z]/g, "");
  const lock_reason = LOCK_REASONS.find((known) => letters(known) === letters(reason));
  await rest.issues.lock({ ...name, issue_number, lock_reason });
}
