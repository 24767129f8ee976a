/** In milliseconds. GitHub ends a job's token after this, even if the job goes on. */
export const JOB_TOKEN_LIFE = 24 * 3_600_000;

/** In characters, for an issue's text and for a comment. */
export const LONGEST_BODY = 65_536;

export const LOCK_REASONS = ["off-topic", "too heated", "resolved", "spam"] as const;

/** GitHub cancels a job that no self-hosted runner has taken after this long. */
export const LONGEST_QUEUE_TIME = 24 * 3_600_000;

/** A cancelled job's runner kills it after this long: 15 seconds before GitHub's five minutes are up. */
export const CANCEL_LIMIT = 285_000;
