import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROVIDER_KINDS } from "../config/providers/index.ts";
import type { Rent } from "../config/rentals.ts";
import type { RunnerDownload } from "../github/runs/jit-runners.ts";
import type { Job } from "../pipeline/state/state.ts";

export interface Boot {
  readonly jitConfig: string;
  readonly download: RunnerDownload;
  readonly rent: Rent;
  readonly job: Job;
}

/** `pod_boot.py` with its settings, as one program. */
export function bootScript(pythonFolder: string, { jitConfig, download, rent, job }: Boot): string {
  const settings = {
    provider: rent.provider,
    job: job.id,
    jit_config: jitConfig,
    runner_url: download.url,
    runner_sha256: download.sha256,
    // The hosted job gives up first, and can then say why.
    join_seconds: (rent.boot_minutes + rent.idle_minutes) * 60,
    job_seconds: (job.timeoutMinutes + rent.idle_minutes) * 60,
    idle_seconds: rent.idle_minutes * 60,
    keep_seconds: rent.keep_hours * 3_600,
    stop_self: PROVIDER_KINDS[rent.provider].stopCommand?.(rent) ?? null,
  };
  const encoded = Buffer.from(JSON.stringify(settings)).toString("base64");
  return `${readFileSync(join(pythonFolder, "epm", "pod_boot.py"), "utf8")}\n\nmain_from("${encoded}")\n`;
}
