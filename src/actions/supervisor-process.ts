import { readFileSync } from "node:fs";
import type { Assignment } from "../runner/assignment.ts";
import { writeJobFile } from "../runner/job-files.ts";
import { StorePython } from "../runner/stores/store-python.ts";
import { PYTHON_FOLDER } from "./job-context.ts";

export async function superviseJob(file: string): Promise<void> {
  const assignment: Assignment = JSON.parse(readFileSync(file, "utf8"));
  // `runSupervisor` has given this process the machine's environment, with nothing of GitHub's in it.
  const python = new StorePython(PYTHON_FOLDER, { ...process.env });
  python.startEarly();
  const { Supervisor } = await import("../runner/supervisor/supervise.ts");
  const supervisor = new Supervisor(assignment, PYTHON_FOLDER, python);
  // The pipe closes when the step that watches us ends, however it ends.
  process.stdin.on("close", () => supervisor.cancel()).resume();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => supervisor.cancel());
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  const outcome = await supervisor.run();
  writeJobFile(assignment, "outcome", outcome);
  // The channel is for a disk too full to hold the file.
  await new Promise((sent) =>
    process.connected ? process.send?.(outcome, undefined, undefined, sent) : sent(null),
  );
  await new Promise((flushed) => process.stdout.write("", flushed));
  process.exit(0);
}
