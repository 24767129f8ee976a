import type { Actor } from "../pipeline/history/timeline.ts";
import { type Dispatchable, isReaper } from "../pipeline/state/agent-state.ts";
import type { State } from "../pipeline/state/state.ts";

/** The workflow's inputs. No text from the issue is among them: the job reads its spec from the record. */
export function dispatchInputs(
  state: State,
  job: Dispatchable,
  app: Actor,
  host: "app" | "actions",
): Record<string, string> {
  return {
    issue: String(state.issue),
    job: job.id,
    app: app.login,
    ...(!isReaper(job) && {
      runs_on: JSON.stringify(job.labels),
      timeout_minutes: String(job.timeoutMinutes),
    }),
    ...(host === "actions" && { wake: "true" }),
  };
}
