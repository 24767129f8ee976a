import type { Job, State } from "../pipeline/state.ts";
import type { Actor } from "../pipeline/timeline.ts";

/** GitHub's limit for a self-hosted job: five days. */
const LONGEST_MINUTES = 7_200;
const SETUP_AND_UPLOAD_MINUTES = 120;
const OVERRUN = 1.25;

/** The workflow's inputs. No text from the issue is among them: the job reads its spec from the record. */
export function dispatchInputs(state: State, job: Job, app: Actor): Record<string, string> {
  const hours = state.approval?.gpuHours ?? 0;
  const minutes =
    job.gpus > 0 ? Math.ceil((hours / job.gpus) * OVERRUN * 60) + SETUP_AND_UPLOAD_MINUTES : LONGEST_MINUTES;
  return {
    issue: String(state.issue),
    job: job.id,
    app: app.login,
    runs_on: JSON.stringify(job.labels),
    timeout_minutes: String(Math.min(LONGEST_MINUTES, minutes)),
  };
}
