import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, vi } from "vitest";
import { Dice } from "../../simulation/dice.ts";
import { epm } from "../../support/cli.ts";
import { test } from "../../support/lab.ts";
import { isAlive } from "../../support/stopping.ts";

// Real jobs are killed at random points. `EPM_KILLS=100-199` plays other seeds.

const [FIRST, LAST] = (process.env.EPM_KILLS ?? "1-6").split("-").map(Number);
const SEEDS = Array.from({ length: LAST - FIRST + 1 }, (_, index) => FIRST + index);
const CELLS = [1, 2, 3, 4];
const KILLS = 2;

/** No two attempts write the same number, and each leaves a worker in a session of its own. */
function train(trace) {
  return `setsid sleep 600 > /dev/null 2>&1 &
echo "start $EPM_CELL_SEED $EPM_JOB $$ $!" >> ${trace}
sleep 0.2
echo "{\\"score\\": $$}" > "$EPM_OUTPUT_DIR/results.json"
echo "done $EPM_CELL_SEED $EPM_JOB $$" >> ${trace}`;
}

function childrenOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean).map(Number);
  } catch {
    return [];
  }
}

/** The ids of the processes that this lab's job is using, by what they are. */
function processesOf(lab, { inputs }) {
  const read = (name) => {
    try {
      const files = lab.filesUnder(lab.path("data/work"));
      return JSON.parse(
        readFileSync(
          files.find((file) => file.endsWith(`/${inputs.job}/${name}.json`)),
          "utf8",
        ),
      );
    } catch {
      return {};
    }
  };
  const { supervisor } = read("processes");
  const kinds = {
    supervisor: [supervisor],
    reporter: [read("reporter").pid],
    "step or upload": childrenOf(supervisor),
  };
  return Object.fromEntries(
    Object.entries(kinds).map(([kind, ids]) => [kind, ids.filter((id) => id && isAlive(id))]),
  );
}

test.for(SEEDS)(
  "a job that is killed loses nothing, leaves nothing and reports what it stored: %i",
  async (seed, { lab }) => {
    const dice = Dice.of(seed);
    const trace = () => lab.lines("trace").map((line) => line.split(" "));
    const issue = await lab.approve({ cells: { seed: CELLS }, steps: { train: train(lab.path("trace")) } });
    const openRun = () => issue.runs.find(({ status }) => status !== "completed");
    const story = [];
    const seen = [];
    for (let kill = 0; kill < KILLS; kill++) {
      const lines = trace().length + 1 + dice.below(kill === 0 ? 2 * CELLS.length : 3);
      await vi.waitUntil(() => trace().length >= lines || !openRun(), { timeout: 90_000, interval: 5 });
      await sleep(dice.pick([0, 0, 30, 100, 300]));
      const kind = dice.pick([
        "supervisor",
        "supervisor",
        "step or upload",
        "step or upload",
        "reporter",
        "run",
      ]);
      const run = openRun();
      const processes = run ? processesOf(lab, run) : {};
      seen.push(...Object.values(processes).flat());
      story.push(`${kind} after ${trace().length} lines`);
      if (run && kind === "run")
        await lab.call("writer", "POST", `/actions/runs/${run.id}/force-cancel`).catch(() => {});
      for (const pid of processes[kind] ?? []) {
        try {
          process.kill(pid, "SIGKILL");
        } catch {
          // It has just ended by itself.
        }
      }
    }
    await issue.runsEnded();
    for (let retries = 0; retries < KILLS && issue.status !== "awaiting-promotion"; retries++) {
      await issue.comment("retry");
      await issue.runsEnded();
    }
    const events = trace();
    const told = `${story.join(", ")}\n${lab.lines("trace").join("\n")}\n${issue.card}`;
    expect(issue.status, told).toBe("awaiting-promotion");

    // There is one GPU, so a cell had finished if it wrote its last line and its job went on to another.
    const finished = events.filter(([word, , job], at) => word === "done" && events[at + 1]?.[2] === job);
    const wasKilled = ([, cell, job]) =>
      issue
        .markers("failure")
        .some(
          ({ attributes }) =>
            attributes.job === job && attributes.failed?.split(".").includes(String(cell - 1)),
        );
    const again = finished.filter(
      (done) => !wasKilled(done) && events.findLast(([, cell]) => cell === done[1]) !== done,
    );
    expect(again, told).toEqual([]);

    const started = events.flatMap(([word, , , ...ids]) => (word === "start" ? ids.map(Number) : []));
    await vi.waitFor(() => expect([...started, ...seen].filter(isAlive), told).toEqual([]), 20_000);

    const { cells } = (await epm(lab, ["results", "1", "--json"])).json;
    expect((await epm(lab, ["get", "1", "--out", lab.path("out")])).exitCode).toBe(0);
    const files = lab
      .filesUnder(lab.path("out"))
      .filter((file) => file.endsWith("results.json"))
      .sort();
    const written = CELLS.map((cell) =>
      Number(events.findLast(([word, one]) => word === "done" && one === String(cell))[3]),
    );
    expect(
      files.map((file) => JSON.parse(readFileSync(file, "utf8")).score),
      told,
    ).toEqual(written);
    expect(
      cells.map(({ metrics }) => metrics.score),
      told,
    ).toEqual(written);
  },
);
