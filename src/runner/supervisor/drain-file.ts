import { existsSync, rmSync, writeFileSync } from "node:fs";

/**
 * A file that exists while a job runs. Whoever is about to stop the runner, such as a pod's `preStop` hook,
 * removes it: that tells the job to wind up, and tells the hook whether there is a job to wait for.
 */
export class DrainFile {
  private readonly path: string | null = null;

  constructor(path: string | undefined) {
    if (!path) return;
    try {
      writeFileSync(path, "");
      this.path = path;
    } catch (error) {
      process.stdout.write(
        `EPM_DRAIN_FILE cannot be written, so nothing can ask this job to wind up. ${error}\n`,
      );
    }
  }

  get isGone(): boolean {
    return this.path !== null && !existsSync(this.path);
  }

  remove(): void {
    if (this.path) rmSync(this.path, { force: true });
  }
}
