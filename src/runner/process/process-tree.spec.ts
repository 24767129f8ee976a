import { spawn } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { runProcess } from "../agents/agent-process.ts";
import { HAS_PROCESS_TABLE, processRow } from "./process-table.ts";
import { ProcessTree, startTree } from "./process-tree.ts";

const env = { PATH: process.env.PATH };
const CHECKPOINTS = `trap 'trap "" TERM; sleep 0.2; echo >> saved; exit' TERM`;
const IGNORES_THE_SIGNAL = "trap '' TERM";

const LAUNCHES = {
  "under a wrapper that exits at once": "bash worker & wait",
  "in a group of its own": "timeout 60 bash worker",
  "in a session of its own": "setsid bash worker & wait",
  "after a double fork": "(setsid bash worker &); sleep 60",
  "as a daemon with an empty environment": "(setsid env -i bash worker &); sleep 60",
  "as a daemon with its limits reset": "(ulimit -S -x hard; setsid bash worker &); sleep 60",
};

function folderWithWorker(trap) {
  const cwd = mkdtempSync(join(tmpdir(), "epm-tree-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  writeFileSync(join(cwd, "worker"), `${trap}; echo $$ > pid; for _ in {1..600}; do sleep 0.1; done`);
  return cwd;
}

function workerIn(cwd) {
  const read = () => Number(/^(\d+)\n/.exec(readFileSync(join(cwd, "pid"), "utf8"))[1]);
  return vi.waitFor(read, { timeout: 20_000, interval: 10 });
}

async function launch(command, trap) {
  const cwd = folderWithWorker(trap);
  const started = startTree("bash", ["-c", command], { cwd, env, stdio: "ignore" });
  onTestFinished(() => started.tree.kill());
  return { ...started, cwd, worker: await workerIn(cwd) };
}

const isRunning = (pid) => processRow(pid)?.hasEnded === false;

describe.runIf(HAS_PROCESS_TABLE)("on Linux", () => {
  describe.each(Object.entries(LAUNCHES))("a worker %s", (_, command) => {
    test("gets the signal, and time to checkpoint", async () => {
      const { tree, cwd, worker, exited } = await launch(command, CHECKPOINTS);
      void tree.stop(60_000);
      await exited;
      await tree.stop(0);
      expect([existsSync(join(cwd, "saved")), isRunning(worker)]).toEqual([true, false]);
    });

    test("does not outlive an agent's time limit", async () => {
      const [cwd, limit] = [folderWithWorker("true"), new AbortController()];
      const launched = { file: "bash", args: ["-c", command], env };
      const ended = runProcess(launched, { cwd, input: "", stop: limit.signal });
      const worker = await workerIn(cwd);
      limit.abort();
      await ended;
      expect(isRunning(worker)).toBe(false);
    });

    test("is found from the tree's id alone", async () => {
      const { tree, worker } = await launch(command, IGNORES_THE_SIGNAL);
      await new ProcessTree(JSON.parse(JSON.stringify(tree.id))).kill();
      expect(isRunning(worker)).toBe(false);
    });
  });

  test.each([
    ["the end of its pipe", "bash worker | tee log > /dev/null"],
    ["an argument that names a launcher", "touch log; exec bash worker --strategy deepspeed"],
  ])("%s does not keep a worker from its checkpoint", async (_, command) => {
    const trap = `trap 'sleep 0.3; echo saving && echo >> saved; exit' TERM`;
    const { tree, cwd } = await launch(command, trap);
    // Until then the end of the pipe may still be a copy of the shell.
    await vi.waitUntil(() => existsSync(join(cwd, "log")), { timeout: 20_000, interval: 10 });
    await tree.stop(20_000);
    expect(existsSync(join(cwd, "saved"))).toBe(true);
  });

  test("DeepSpeed's launcher does not get to kill a rank that is still saving", async () => {
    const launcher = `import subprocess; slow = subprocess.Popen(["bash", "worker"]); subprocess.call(["sleep", "60"]); slow.kill()`;
    const command = `mkdir -p deepspeed/launcher; echo '${launcher}' > deepspeed/launcher/launch.py; python3 -u -m deepspeed.launcher.launch`;
    const { tree, cwd } = await launch(command, `sleep 0.3; ${CHECKPOINTS}`);
    await tree.stop(20_000);
    expect(existsSync(join(cwd, "saved"))).toBe(true);
  });

  test("a worker that ignores the signal is killed after the grace, and no other process is", async () => {
    const { tree, worker, exited } = await launch("setsid bash worker &", IGNORES_THE_SIGNAL);
    const other = await launch("setsid bash worker &", CHECKPOINTS);
    const bystander = spawn("sleep", ["60"], { env: { ...env, NOTE: tree.id.mark } });
    onTestFinished(() => bystander.kill());
    await exited;
    await tree.stop(50);
    expect([worker, other.worker, bystander.pid].map(isRunning)).toEqual([false, true, true]);
  });

  test("ending only the session leaves a daemon, which still ends with the tree", async () => {
    const command = "sleep 60 & echo $! > plain; setsid bash worker &";
    const { tree, cwd, worker, exited } = await launch(command, CHECKPOINTS);
    await exited;
    tree.killSession();
    await expect.poll(() => isRunning(Number(readFileSync(join(cwd, "plain"), "utf8")))).toBe(false);
    expect(isRunning(worker)).toBe(true);
    await tree.kill();
    expect(isRunning(worker)).toBe(false);
  });
});
