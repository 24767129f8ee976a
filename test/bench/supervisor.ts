import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { claimedJob } from "../support/claimed-job.ts";
import { fakeGpus } from "../support/fake-gpus.ts";

// Measures the built supervisor as a process of its own, with one fake GPU and a directory store.

const NOW = "$EPOCHREALTIME";

async function supervise(spec) {
  const folder = mkdtempSync(join(tmpdir(), "epm-bench-"));
  const { assignment, jobFolder } = claimedJob(folder, spec);
  writeFileSync(join(folder, "assignment.json"), JSON.stringify(assignment));
  const startedAt = Date.now() / 1_000;
  const child = spawn(
    process.execPath,
    ["action/bundle/main.mjs", "supervisor", join(folder, "assignment.json")],
    {
      env: {
        ...process.env,
        ...fakeGpus(folder, [{}]).env,
        EPM_WORK_DIR: folder,
        NOTES: join(folder, "notes"),
      },
      stdio: ["pipe", "ignore", "inherit"],
    },
  );
  await once(child, "exit");
  const endedAt = Date.now() / 1_000;
  const { failure } = JSON.parse(readFileSync(join(jobFolder, "outcome.json"), "utf8"));
  if (failure) throw new Error(JSON.stringify(failure));
  const notes = readFileSync(join(folder, "notes"), "utf8").trim().split(/\s+/).map(Number);
  rmSync(folder, { recursive: true });
  return { startedAt, endedAt, notes };
}

const RESULT = `echo '{"score": 1}' > "$EPM_OUTPUT_DIR/results.json"`;
// User and system time of the supervisor and the children that it has waited for, in hundredths of a second.
const CPU = `awk '{ print $14 + $15 + $16 + $17 }' /proc/$PPID/stat`;

const minute = await supervise({
  steps: {
    train: `echo ${NOW} $(${CPU}) >> $NOTES; for step in {1..600}; do echo step $step; echo "{\\"step\\": $step, \\"total\\": 600, \\"loss\\": 1}" >> $EPM_PROGRESS; sleep 0.1; done; ${RESULT}; echo ${NOW} $(${CPU}) >> $NOTES`,
  },
});
const [began, cpuBefore, ended, cpuAfter] = minute.notes;
const share = (seconds) => `${seconds.toFixed(2)} s, ${((100 * seconds) / (ended - began)).toFixed(2)}%`;
console.log(`A step of ${(ended - began).toFixed(1)} s:`);
console.log(`  the supervisor's processor time while it ran: ${share((cpuAfter - cpuBefore) / 100)}`);
console.log(`  before it (start, preflight, lock): ${share(began - minute.startedAt)}`);
console.log(`  after it (upload, verification, release): ${share(minute.endedAt - ended)}`);

const sweep = await supervise({
  cells: { seed: Array.from({ length: 41 }, (_, seed) => seed) },
  steps: { train: `echo ${NOW} >> $NOTES; sleep 0.5; ${RESULT}; echo ${NOW} >> $NOTES` },
});
const gaps = sweep.notes
  .flatMap((time, at) => (at > 0 && at % 2 === 0 ? (time - sweep.notes[at - 1]) * 1_000 : []))
  .sort((a, b) => a - b);
console.log(
  `From one cell's end to the next one's start: median ${gaps[20].toFixed(0)} ms, longest of 40 ${gaps.at(-1).toFixed(0)} ms`,
);

const flood = await supervise({
  steps: {
    print: `head -c 1000000000 < <(yes "a line of a training log, with a loss of 0.123 in it"); sleep 1`,
    measure: `awk '/VmHWM/ { print $2 }' /proc/$PPID/status >> $NOTES`,
  },
});
console.log(`Peak memory while a step prints 1 GB: ${((flood.notes[0] * 1_024) / 1e6).toFixed(0)} MB`);
