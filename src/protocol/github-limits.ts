/** In milliseconds. GitHub ends a job's token after this, even if the job goes on. */
export const JOB_TOKEN_LIFE = 24 * 3_600_000;

/** In characters, for an issue's text and for a comment. */
export const LONGEST_BODY = 65_536;
