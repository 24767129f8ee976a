import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { jobSchema, runSchema } from "../../src/pipeline/state/run-state.ts";
import { runSpecSchema } from "../../src/protocol/spec/run-spec.ts";

/** What the claim leaves for a supervisor whose `EPM_WORK_DIR` is `folder`: one GPU-hour, in ten hours. */
export function claimedJob(folder, spec) {
  const job = jobSchema.parse({
    ...{ id: "1-1-1", wantedAt: 0, commit: "0".repeat(40), gpus: 1, stages: ["main"], timeoutMinutes: 600 },
    allowance: { hours: 1, extension: 0, sharedBy: 1 },
  });
  const assignment = {
    ...{ repository: "lab/example", issue: 1, job, spec: runSpecSchema.parse({ gpu_hours: 1, ...spec }) },
    ...{
      claimedAt: Date.now(),
      gpuHours: { used: 0, planned: 1 },
      keepFrom: [],
      keptCommits: [job.commit],
      run: runSchema.parse({}),
    },
    stores: { disk: { directory: join(folder, "store") } },
    ...{ secrets: [], otherSecrets: [], minFreeGb: 0 },
  };
  const jobFolder = join(folder, "lab/example/issue-1/jobs/1-1-1");
  mkdirSync(join(jobFolder, "checkout"), { recursive: true });
  return { assignment, jobFolder };
}
