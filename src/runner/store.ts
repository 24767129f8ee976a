import { join } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import type { Cell } from "../protocol/cells.ts";
import { findingSchema } from "../protocol/job-outcome.ts";
import { type Assignment, outputsFolder, storeFolder } from "./assignment.ts";
import { machineEnvironment } from "./step-environment.ts";

const deliverySchema = z.object({
  manifest: z.looseObject({
    job: z.string(),
    folder: z.string(),
    commit: z.string(),
    files: z.array(z.object({ path: z.string(), size: z.number(), sha256: z.string() })),
  }),
  metrics: z.record(z.string(), z.union([z.number(), z.string()])),
});

export type Delivery = z.output<typeof deliverySchema>;
export type Finding = z.output<typeof findingSchema>;

/** The job's store, through the Python in `action/python`. */
export class Store {
  constructor(
    private readonly assignment: Assignment,
    private readonly pythonFolder: string,
    private readonly stop: AbortSignal,
  ) {}

  /** The cells among `folders` that an earlier job finished, and that still verify. */
  finished(folders: readonly string[]): Promise<Delivery[]> {
    return this.call("finished", { jobs: this.assignment.job.keepFrom, folders }, z.array(deliverySchema));
  }

  upload(cell: Cell, folder: string): Promise<Delivery> {
    const { job, spec } = this.assignment;
    const output = join(outputsFolder(this.assignment), folder);
    return this.call(
      "upload",
      { output, delivers: spec.delivers, commit: job.commit, parameters: cell.parameters },
      deliverySchema,
    );
  }

  /** Each delivery's findings. With `release`, and only if there are none, local copies are removed. */
  verify(deliveries: readonly Delivery[], release: boolean): Promise<Finding[][]> {
    const request = {
      manifests: deliveries.map(({ manifest }) => manifest),
      outputs: outputsFolder(this.assignment),
      release,
    };
    return this.call("verify", request, z.array(z.array(findingSchema)));
  }

  private async call<Reply>(operation: string, request: object, reply: z.ZodType<Reply>): Promise<Reply> {
    const input = JSON.stringify({
      ...request,
      store: storeFolder(this.assignment),
      job: this.assignment.job.id,
    });
    // -E and -s keep the experiment's packages out of the verifier.
    const { stdout } = await execa("python3", ["-BEs", "-m", "epm", operation], {
      input,
      cwd: this.pythonFolder,
      env: machineEnvironment(),
      extendEnv: false,
      cancelSignal: this.stop,
    });
    return reply.parse(JSON.parse(stdout));
  }
}
