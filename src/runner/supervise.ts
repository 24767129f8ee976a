import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { type Cell, expandCells } from "../protocol/cells.ts";
import type { JobOutcome } from "../protocol/job-outcome.ts";
import type { FailureClass } from "../protocol/names.ts";
import { type Assignment, cellFolder, checkoutFolder, outputsFolder } from "./assignment.ts";
import { classify } from "./classify.ts";
import { noWork, summarize, wholeResults } from "./outcome.ts";
import { stage } from "./publish.ts";
import { runShellStep } from "./shell-step.ts";
import { cellEnvironment, jobEnvironment } from "./step-environment.ts";
import { Store } from "./store.ts";

/** Runs the cells one after another, uploads each, and verifies them all. It always has an outcome. */
export async function supervise(
  assignment: Assignment,
  pythonFolder: string,
  stop: AbortSignal,
): Promise<JobOutcome> {
  const supervisor = new Supervisor(assignment, new Store(assignment, pythonFolder, stop), stop);
  try {
    await supervisor.run();
  } catch (error) {
    if (!stop.aborted) supervisor.fail("infra", "the job could not go on", String(error).slice(-4_000));
  }
  return summarize(assignment, { ...supervisor.work, cancelled: stop.aborted });
}

class Supervisor {
  readonly work = noWork();

  constructor(
    private readonly assignment: Assignment,
    private readonly store: Store,
    private readonly stop: AbortSignal,
  ) {}

  async run(): Promise<void> {
    const { spec, job } = this.assignment;
    const unset = job.secrets.filter((name) => !process.env[name]);
    if (unset.length > 0) {
      this.fail("data", `the pool needs ${unset.join(", ")}; set that in the runner's environment`, "");
      return;
    }
    await mkdir(outputsFolder(this.assignment), { recursive: true });
    const cells = expandCells(spec.cells).map((cell) => ({ cell, folder: cellFolder(cell, spec) }));
    const earlier = await this.store.finished(cells.map(({ folder }) => folder));
    const kept = new Map(earlier.map((delivery) => [delivery.manifest.folder, delivery]));
    if (spec.setup && kept.size < cells.length && !(await this.setUp(spec.setup))) return;
    const absent = (spec.needs ?? []).filter(
      (need) =>
        !need.includes("://") &&
        !existsSync(resolve(checkoutFolder(this.assignment), need.replace(/^~(?=\/)/, homedir))),
    );
    if (absent.length > 0 && kept.size < cells.length) {
      this.fail("data", `the spec needs ${absent.join(", ")}, which the runner does not have`, "");
      return;
    }
    for (const { cell, folder } of cells) {
      const delivery =
        kept.get(folder) ?? ((await this.runCell(cell, folder)) && (await this.store.upload(cell, folder)));
      if (delivery) this.work.finished.push({ ...delivery, ...cell });
    }
    this.work.findings = await this.store.verify(this.work.finished, this.work.failure === null);
    if (this.work.failure || this.work.findings.flat().length > 0) return;
    this.work.staged = await stage(
      this.assignment,
      wholeResults(this.assignment, this.work),
      this.work.finished,
    );
  }

  /** The first failure is the one reported, except that a bug outranks a fault that a retry might cure. */
  fail(failureClass: FailureClass, summary: string, log: string, cell?: string): void {
    const earlier = this.work.failure;
    const named = cell === undefined ? [] : [cell];
    if (earlier && !(earlier.class === "infra" && failureClass === "code")) earlier.cells.push(...named);
    else
      this.work.failure = { class: failureClass, summary, log, cells: [...named, ...(earlier?.cells ?? [])] };
  }

  private setUp(command: string): Promise<boolean> {
    return this.runStep("setup", command, jobEnvironment(this.assignment), "setup");
  }

  private async runCell(cell: Cell, folder: string): Promise<boolean> {
    await mkdir(join(outputsFolder(this.assignment), folder), { recursive: true });
    const env = cellEnvironment(this.assignment, cell, folder);
    const startedAt = performance.now();
    try {
      for (const [name, command] of Object.entries(this.assignment.spec.steps)) {
        if (!(await this.runStep(`step ${name} of cell ${cell.name}`, command, env, folder, cell.name)))
          return false;
      }
      return true;
    } finally {
      this.work.gpuHours += ((performance.now() - startedAt) / 3_600_000) * this.assignment.job.gpus;
    }
  }

  private async runStep(
    title: string,
    command: string,
    env: Record<string, string>,
    logName: string,
    cell?: string,
  ): Promise<boolean> {
    this.stop.throwIfAborted();
    process.stdout.write(`\n--- ${title}\n`);
    const logFile = join(outputsFolder(this.assignment), `${logName}.log`);
    const result = await runShellStep({
      command,
      cwd: checkoutFolder(this.assignment),
      env,
      logFile,
      stop: this.stop,
    });
    // A step that was told to stop may exit 0 with half its work done.
    this.stop.throwIfAborted();
    if (result.exitCode === 0) return true;
    const ending = result.signal ? `was killed by ${result.signal}` : `exited with code ${result.exitCode}`;
    this.fail(classify(result), `${title} ${ending}`, result.tail, cell);
    return false;
  }
}
