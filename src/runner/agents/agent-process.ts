import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { startTree } from "../process/process-tree.ts";
import type { Launch } from "./adapter.ts";

export interface Ending {
  /** Null if it was killed. */
  readonly exitCode: number | null;
  readonly stdout: string;
  /** The last lines of stderr. */
  readonly log: string;
  readonly flooded: boolean;
}

const MOST_OUTPUT = 32_000_000;
const LOG_BYTES = 4_000;
/** GitHub kills the action ten seconds after it cancels, and the outcome must be written by then. */
const STOP_GRACE = 3_000;
/** A process that cannot be killed can hold the pipes open for ever. */
const DRAIN_GRACE = 2_000;

/** Runs a program until it ends or `stop` fires, and leaves nothing that it started behind. */
export async function runProcess(
  { file, args, env }: Launch,
  { cwd, input, stop }: { readonly cwd: string; readonly input: string; readonly stop: AbortSignal },
): Promise<Ending> {
  if (stop.aborted) return { exitCode: null, stdout: "", log: "", flooded: false };
  const { tree, child, exited } = startTree(file, args, { cwd, env, stdio: "pipe" });
  const output: Buffer[] = [];
  let size = 0;
  let log = Buffer.alloc(0);
  child.stdout?.on("data", (chunk: Buffer) => {
    size += chunk.length;
    if (size > MOST_OUTPUT) void tree.kill();
    else output.push(chunk);
  });
  child.stderr?.on("data", (chunk: Buffer) => {
    log = Buffer.concat([log, chunk.subarray(-LOG_BYTES)]).subarray(-LOG_BYTES);
  });
  // An agent need not read its prompt.
  child.stdin?.on("error", () => {}).end(input);
  const onStop = (): void => void tree.stop(STOP_GRACE);
  stop.addEventListener("abort", onStop);
  const drained = new Promise((resolve) => child.once("close", resolve));
  try {
    const { exitCode } = await exited;
    await (stop.aborted ? tree.stop(STOP_GRACE) : tree.kill());
    await Promise.race([drained, sleep(DRAIN_GRACE, null, { ref: false })]);
    // A line cut at its start could show part of a secret that masking no longer recognises.
    const whole = log.length === LOG_BYTES ? log.toString().replace(/^.*\n?/, "") : log.toString();
    return {
      exitCode,
      stdout: Buffer.concat(output).toString(),
      log: stripVTControlCharacters(whole).trim(),
      flooded: size > MOST_OUTPUT,
    };
  } finally {
    stop.removeEventListener("abort", onStop);
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream?.destroy();
  }
}
