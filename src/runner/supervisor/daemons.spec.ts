import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { claimedJob } from "../../../test/support/claimed-job.ts";
import { until } from "../../../test/support/gpus.ts";
import { WRITE_RESULT } from "../../../test/support/texts.ts";
import { HAS_PROCESS_TABLE, processRow } from "../process/process-table.ts";
import { Supervisor } from "./supervise.ts";

const daemon = (name) =>
  `setsid bash -c 'echo $$ > "$PIDS/${name}"; exec sleep 600' & ${until(`test -s "$PIDS/${name}"`)}`;
const isUp = (name) => `grep -qs ') [RSD] ' "/proc/$(cat "$PIDS/${name}")/stat"`;

test.runIf(HAS_PROCESS_TABLE)(
  "setup's daemon lasts as long as the job, and a step's as long as the step",
  async () => {
    const folder = mkdtempSync(join(tmpdir(), "epm-test-"));
    vi.stubEnv("EPM_WORK_DIR", folder);
    vi.stubEnv("PIDS", folder);
    vi.spyOn(process.stdout, "write").mockReturnValue(true);
    onTestFinished(() => {
      vi.restoreAllMocks();
      vi.unstubAllEnvs();
      rmSync(folder, { recursive: true });
    });
    const { assignment } = claimedJob(folder, {
      gpus_per_cell: 0,
      delivers: ["results.json"],
      setup: daemon("server"),
      steps: {
        first: daemon("leftover"),
        second: `${isUp("server")}; if ${isUp("leftover")}; then exit 1; fi; ${WRITE_RESULT}`,
      },
    });
    const outcome = await new Supervisor(assignment, resolve("action/python")).run();
    expect(outcome.failure).toBeNull();
    const server = Number(readFileSync(join(folder, "server"), "utf8"));
    expect(processRow(server)?.hasEnded ?? true).toBe(true);
  },
);
