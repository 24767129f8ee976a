/** What a job with 15 approved hours reports after its first. */
export const PROGRESS = {
  at: 0,
  phase: "running",
  stage: null,
  done: 0,
  failed: 0,
  total: 1,
  fraction: 0,
  secondsLeft: null,
  jobHours: 1,
  budget: { used: 1, approved: 15, forecast: null },
  cells: [],
  busyGpus: [],
  fullDisks: [],
  uploads: { waiting: 0, faulty: 0, bytesPerSecond: null },
};
