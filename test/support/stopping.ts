import { existsSync, readFileSync } from "node:fs";

export const SECONDS = 1 / 3_600;

export function isAlive(pid) {
  return existsSync(`/proc/${pid}/stat`) && !/ Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
}

/** Trains for ever, unless it finds the checkpoint that SIGTERM makes it write. */
export function resumable(lab, checkpointSeconds = 0.2) {
  return `python3 -c 'import os, pathlib, signal, sys, time, epm
checkpoint = pathlib.Path(os.environ["EPM_OUTPUT_DIR"], "checkpoint")
if checkpoint.exists(): sys.exit()
def save(*_): time.sleep(${checkpointSeconds}); checkpoint.write_text("saved"); sys.exit()
signal.signal(signal.SIGTERM, save)
open("${lab.path("started")}", "a").write("once\\n")
for step in range(10**6): epm.progress(step=step, total=10**4); time.sleep(0.1)'; echo after`;
}
