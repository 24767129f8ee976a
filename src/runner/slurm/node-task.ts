import { writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { describeGpus, listGpus, withoutMemoryTraffic } from "../gpus/nvidia-smi.ts";
import { withFreePort } from "../process/ports.ts";
import type { ProcessTree } from "../process/process-tree.ts";
import { startShellStep } from "../process/shell-step.ts";
import { graceOf, LEFTOVER_GRACE } from "../supervisor/cell-process.ts";
import { pythonStacks } from "../supervisor/python-stacks.ts";
import { logOfRank, type Order, type Report, type Start } from "./messages.ts";

const GPU_LOOK = 10_000;
/** Slurm signals the step and this process at once, and this one may hear of it last. A step that was cut short may exit 0. */
const SIGNAL_DELAY = 100;
const POLL = 250;

type Said<One = Report> = One extends unknown ? Omit<One, "rank"> : never;

/** What `srun` starts on each node: it runs one step there, and stops it as a supervisor would. */
export async function runNodeTask(): Promise<void> {
  const rank = Number(process.env.SLURM_NODEID ?? 0);
  const say = (report: Said): void => void process.stdout.write(`${JSON.stringify({ rank, ...report })}\n`);
  const devices = process.env.CUDA_VISIBLE_DEVICES?.split(",") ?? [];
  let step: { tree: ProcessTree; logFile: string } | null = null;
  let isWarned = false;
  process.stdout.on("error", () => {});
  process.on("SIGTERM", () => {
    if (!isWarned) say({ warned: true });
    isWarned = true;
  });

  const run = async (start: Start): Promise<void> => {
    const own = start.places.map((place) => devices[place] ?? String(place));
    const logFile = logOfRank(start.logFile, rank);
    const { tree, exited } = startShellStep({ ...start, logFile, env: environmentOf(start, rank, own) });
    step = { tree, logFile };
    if (own.length > 0) void reportGpus(start.places, own, say);
    const exit = await exited;
    await sleep(SIGNAL_DELAY);
    say({ exit });
    // Slurm has told every process, and ends them when their time is up.
    while (isWarned && tree.pids().length > 0) await sleep(POLL);
    await tree.stop(LEFTOVER_GRACE);
  };
  const leave = (): void => void process.stdout.write("", () => process.exit(0));

  const { names, driver } = await describeGpus();
  const port = await withFreePort(async (free) => free);
  say({
    hello: { host: hostname(), port, models: devices.map((index) => names.get(index) ?? null), driver },
  });
  for await (const line of createInterface(process.stdin)) {
    const order: Order = JSON.parse(line);
    const running = step as { tree: ProcessTree; logFile: string } | null;
    if ("start" in order && !isWarned) void run(order.start).then(leave);
    else if (!running) leave();
    else if ("stop" in order && !isWarned) void running.tree.stop(order.stop);
    else if ("kill" in order) void running.tree.kill();
    else if ("stacks" in order) {
      writeFileSync(
        `${running.logFile}.stacks`,
        await pythonStacks(running.tree, running.logFile, (text) => text),
      );
      say({ stacks: true });
    }
  }
  // The supervisor is gone, and nothing may train unwatched.
  await (step as { tree: ProcessTree } | null)?.tree.stop(graceOf("cancelled"));
  leave();
}

/** Without `SLURM_NTASKS` and its like, from which Lightning would take it that Slurm starts its workers. */
function environmentOf(
  { env, nodes, master }: Start,
  rank: number,
  gpus: readonly string[],
): Record<string, string> {
  const ofNode = Object.entries(process.env).filter(([name]) =>
    /^(?:SLURM_JOB_ID|SLURMD_NODENAME|SLURM_TMPDIR|TMPDIR)$/.test(name),
  );
  const launch = {
    MASTER_PORT: master.port,
    ...(nodes > 1 && { MASTER_ADDR: master.host, NNODES: nodes, NODE_RANK: rank }),
  };
  // torchrun reads each of its flags from a variable with this prefix.
  const forTorchrun = Object.entries({
    ...launch,
    ...(nodes > 1 && { NPROC_PER_NODE: Math.max(1, gpus.length) }),
  });
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !/^SLURM_(?!CONF)|^HOSTNAME$/.test(name))),
    ...Object.fromEntries(
      [...ofNode, ...Object.entries(launch)].map(([name, value]) => [name, String(value)]),
    ),
    ...Object.fromEntries(forTorchrun.map(([name, value]) => [`PET_${name}`, String(value)])),
    CUDA_VISIBLE_DEVICES: gpus.join(","),
  };
}

async function reportGpus(
  places: readonly number[],
  own: readonly string[],
  say: (report: Said) => void,
): Promise<void> {
  for (; ; await sleep(GPU_LOOK)) {
    const [all, spinning] = await Promise.all([listGpus().catch(() => []), withoutMemoryTraffic()]);
    const gpus = own.flatMap((name, at) => {
      const gpu = all.find(({ index, uuid }) => uuid !== "none" && (index === name || uuid === name));
      return gpu
        ? { place: places[at] ?? at, use: gpu.utilization, isSpinning: spinning.has(gpu.index) }
        : [];
    });
    say({ gpus });
  }
}
