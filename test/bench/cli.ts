import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";

// From a command's start to its exit, against `epm local` in another process, on an issue whose run has ended.

const TARGET = 500;
const RUNS = 11;
const CLI = resolve("dist/cli.js");
const COMMANDS = ["status 1", "show 1", "wait 1", "results 1", "logs 1 seed=42"];

/** Milliseconds of processor time of the server, and of the commands that have ended. Other work on the machine adds little to it. */
function processorTime() {
  const ticks = (pid, at) => {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
    return Number(fields[at]) + Number(fields[at + 1]);
  };
  return 10 * (ticks(server.pid, 11) + ticks("self", 13));
}

const home = mkdtempSync(join(tmpdir(), "epm-bench-"));
const options = { env: { PATH: process.env.PATH, HOME: home }, extendEnv: false };
const server = execa("node", [CLI, "local", "--json", "--data", join(home, "data")], {
  ...options,
  reject: false,
});
try {
  const [ready] = await once(createInterface({ input: server.stdout }), "line");
  const epm = (line) =>
    execa("node", [CLI, ...line.split(" ")], { ...options, cwd: JSON.parse(ready).repoDir });
  for (const line of ["file README.md --title Spirals", "say 1 approve", "wait 1 --until awaiting-promotion"])
    await epm(line);
  for (const line of ["--version", ...COMMANDS]) {
    const [times, before] = [[], processorTime()];
    for (let run = 0; run < RUNS; run++) times.push(Math.round((await epm(line)).durationMs));
    times.sort((a, b) => a - b);
    const median = times[(RUNS - 1) / 2];
    const processor = Math.round((processorTime() - before) / RUNS);
    console.log(
      `epm ${line.padEnd(16)} median ${median} ms, from ${times[0]} to ${times.at(-1)}; ${processor} ms of processor time${median < TARGET ? "" : `: the median is over ${TARGET} ms`}`,
    );
    if (median >= TARGET) process.exitCode = 1;
  }
  console.log(`Load average: ${loadavg()[0].toFixed(1)}`);
} finally {
  server.kill();
  await server;
  rmSync(home, { recursive: true, force: true });
}
