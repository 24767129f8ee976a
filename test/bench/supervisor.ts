import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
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
  return { startedAt, endedAt, notes: takeNotes(folder) };
}

const RESULT = `echo '{"score": 1}' > "$EPM_OUTPUT_DIR/results.json"`;
// User and system time in hundredths of a second: the supervisor's, and that of its children other than the step, running or not.
const CPU = `{ cat /proc/[0-9]*/stat 2>/dev/null || true; } | awk -v own=$$ -v up=$PPID '$1 == up || ($4 == up && $1 != own) { sum += $14 + $15 + $16 + $17 } END { print sum }'`;
const training = (steps) =>
  `for step in {1..${steps}}; do echo step $step; echo "{\\"step\\": $step, \\"total\\": ${steps}, \\"loss\\": 1}" >> $EPM_PROGRESS; sleep 0.1; done; ${RESULT}`;

const MOST_SECONDS_AROUND = 0.6;
const JOBS = 11;

/** The same step in the same shell, with no epm. */
async function runBare(step) {
  const folder = mkdtempSync(join(tmpdir(), "epm-bench-"));
  const files = {
    NOTES: join(folder, "notes"),
    EPM_PROGRESS: join(folder, "progress"),
    EPM_OUTPUT_DIR: folder,
  };
  const startedAt = Date.now() / 1_000;
  const options = { env: { ...process.env, ...files }, stdio: "ignore" } as const;
  await once(spawn("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", step], options), "exit");
  return { startedAt, endedAt: Date.now() / 1_000, notes: takeNotes(folder) };
}

function takeNotes(folder) {
  const notes = readFileSync(join(folder, "notes"), "utf8").trim().split(/\s+/).map(Number);
  rmSync(folder, { recursive: true });
  return notes;
}

/** Prints the time around the steps of these runs, and gives its median. */
function showAround(title, runs) {
  const sorted = (of) => runs.map(of).sort((a, b) => a - b);
  const before = ({ startedAt, notes }) => notes[0] - startedAt;
  const after = ({ endedAt, notes }) => endedAt - notes[1];
  const both = sorted((run) => before(run) + after(run));
  const median = (values) => values[values.length >> 1];
  console.log(
    `  ${title}: median ${median(both).toFixed(3)} s, from ${both[0].toFixed(3)} to ${both.at(-1).toFixed(3)}; before ${median(sorted(before)).toFixed(3)}, after ${median(sorted(after)).toFixed(3)}`,
  );
  return median(both);
}

const short = `echo ${NOW} >> $NOTES; ${training(10)}; echo ${NOW} >> $NOTES`;
const [supervised, bare] = [[], []];
for (let run = 0; run < JOBS; run++) {
  supervised.push(await supervise({ steps: { train: short } }));
  bare.push(await runBare(short));
}
console.log(`Time before and after a step of a second, over ${JOBS} runs:`);
const around = showAround("in a job (start, preflight, lock; upload, verification, release)", supervised);
showAround("without epm", bare);
if (around >= MOST_SECONDS_AROUND) {
  console.log(`  MISSED: the job's median must be under ${MOST_SECONDS_AROUND} s`);
  process.exitCode = 1;
}

const minute = await supervise({
  steps: {
    train: `echo ${NOW} $(${CPU}) >> $NOTES; ${training(600)}; echo ${NOW} $(${CPU}) >> $NOTES`,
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
console.log(`Load average: ${loadavg()[0].toFixed(1)}`);
