import { setTimeout as sleep } from "node:timers/promises";
import { fileSize, readEnd } from "../process/growing-file.ts";
import { busyLaunchers } from "../process/launchers.ts";
import { processRow, readProcessLink, signalProcess } from "../process/process-table.ts";
import type { ProcessTree } from "../process/process-tree.ts";

const MOST_PROCESSES = 8;
/** For one process to write its stacks before the next does. */
const PAUSE = 200;
const MOST_CHARACTERS = 6_000;
const FRAMES = 10;

/** Where each Python process of a step stands. `sitecustomize.py` has them write that to their standard error. */
export async function pythonStacks(
  tree: ProcessTree,
  logFile: string,
  hide: (text: string) => string,
): Promise<string> {
  const rows = tree.pids().flatMap((pid) => processRow(pid) ?? []);
  const launchers = busyLaunchers(rows);
  // Not by the command line, which vLLM's workers overwrite.
  const pythons = rows.filter(
    (row) => !launchers.includes(row) && /\/python[^/]*$/.test(readProcessLink(row.pid, "exe")),
  );
  const stacks: string[] = [];
  for (const { pid } of pythons.slice(0, MOST_PROCESSES)) {
    const from = fileSize(logFile);
    signalProcess(pid, "SIGURG");
    await sleep(PAUSE);
    const dump = hide(readEnd(logFile, from, 64_000).bytes.toString());
    // The main thread comes last.
    const main = dump
      .split(/^(?:Current thread|Thread) 0x.*\n/m)
      .slice(1)
      .at(-1);
    const frames =
      main
        ?.split("\n")
        .filter((line) => line.startsWith("  File "))
        .slice(0, FRAMES) ?? [];
    if (frames.length > 0) stacks.push(`Process ${pid}, most recent call first:\n${frames.join("\n")}`);
  }
  return stacks.join("\n").slice(0, MOST_CHARACTERS);
}
