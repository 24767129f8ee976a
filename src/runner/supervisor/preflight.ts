import { existsSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { resolve } from "node:path";
import { traitsOf } from "../../config/stores/index.ts";
import { storesFor } from "../../config/stores.ts";
import { bytes, count } from "../../messages/text/format.ts";
import { CONFIG_PATH } from "../../protocol/names.ts";
import { countCells } from "../../protocol/spec/cells.ts";
import { stagesOf } from "../../protocol/spec/stages.ts";
import { type Assignment, checkoutFolder, jobFolder } from "../assignment.ts";
import { disksOf } from "../gpus/disks.ts";
import type { GpuPool } from "../gpus/gpu-pool.ts";
import { driverVersion } from "../gpus/nvidia-smi.ts";
import { undeliverableSecrets } from "../process/secrets.ts";
import type { Store } from "../stores/store.ts";

/** Each check returns its problems as sentences that end with the fix. No GPU is taken before they pass. */
export async function preflight(
  assignment: Assignment,
  folders: readonly string[],
  gpus: GpuPool,
  store: Store,
): Promise<string[]> {
  const runsSteps = assignment.job.stages.length > 0;
  const [ofGpus, ofStores] = await Promise.all([
    checkGpus(assignment, gpus),
    checkStoresAndUrls(assignment, store),
  ]);
  return [
    ...checkRecovery(assignment),
    ...checkSecrets(assignment, "Set it in the runner's environment."),
    ...checkJobSize(assignment),
    ...(runsSteps ? checkDisks(assignment, folders) : []),
    ...ofGpus,
    // With a setup, the paths are checked once it has had its chance to make them.
    ...(runsSteps && !assignment.spec.setup ? checkPaths(assignment) : []),
    ...ofStores,
  ];
}

export function storesInUse({ spec, stores }: Assignment): string[] {
  return Object.keys(storesFor(spec, stores));
}

function checkRecovery(assignment: Assignment): string[] {
  const { recovers } = assignment.job;
  if (!recovers || existsSync(jobFolder(assignment, recovers.job))) return [];
  return [
    `Cells that finished but are not in the store are on \`${recovers.host}\`, and this job came to \`${hostname()}\`. Nothing was trained. \`retry\` trains those cells again, unless it reaches that machine.`,
  ];
}

export function checkSecrets({ secrets, job }: Assignment, howToSet: string): string[] {
  const owner = `The pool \`${job.pool}\``;
  return undeliverableSecrets({ owner, recipient: "steps", howToSet }, secrets, process.env);
}

/** The store would refuse only the last cells, once they had been paid for. */
export function checkJobSize({ spec, job, stores }: Assignment): string[] {
  const [name, store] = Object.entries(stores)[0] ?? [];
  const most = (store && traitsOf(store).mostCellsInJob) ?? Number.POSITIVE_INFINITY;
  const cells = stagesOf(spec)
    .filter((stage) => job.stages.includes(stage.name))
    .reduce((sum, stage) => sum + Math.ceil(countCells(stage.cells) / job.machines), 0);
  if (cells <= most) return [];
  return [
    `The job has ${count(cells, "cell")}, and a folder of the store \`${name}\` has room for ${count(most, "cell")}. Raise \`machines\`, or put another store first.`,
  ];
}

function checkDisks({ minFreeGb, job }: Assignment, folders: readonly string[]): string[] {
  return disksOf(folders)
    .filter(({ freeBytes }) => freeBytes < minFreeGb * 1e9)
    .map(
      ({ path, freeBytes }) =>
        `The disk of \`${path}\` has ${bytes(freeBytes)} free, and ${minFreeGb} GB are needed. Make room, or lower \`runners.${job.pool}.min_free_gb\` in \`${CONFIG_PATH}\`.`,
    );
}

async function checkGpus({ job, spec, slurm }: Assignment, gpus: GpuPool): Promise<string[]> {
  const own = stagesOf(spec).filter(({ name }) => job.stages.includes(name));
  // A login node has no GPUs, and Slurm judges the request.
  if (slurm) return [];
  if (own.some(({ nodesPerCell }) => nodesPerCell > 1))
    return [
      `A cell spans several nodes, and the pool \`${job.pool}\` has no \`slurm\`. Put it back in \`${CONFIG_PATH}\`.`,
    ];
  const needed = Math.max(0, ...own.map(({ gpusPerCell }) => gpusPerCell));
  if (needed === 0) return [];
  try {
    const [{ length: found }, driver] = await Promise.all([gpus.look(), driverVersion()]);
    process.stdout.write(`--- preflight: ${count(found, "GPU")}, driver ${driver ?? "unknown"}\n`);
    return found >= needed
      ? []
      : [
          `A cell needs ${count(needed, "GPU")}, and this runner has ${found}. Lower \`gpus_per_cell\`, or name another pool.`,
        ];
  } catch (error) {
    const { code, stdout, message } = error as NodeJS.ErrnoException & { stdout?: string };
    const why = code === "ENOENT" ? "is not on the runner's PATH" : `failed: ${stdout?.trim() || message}`;
    return [`\`nvidia-smi\` ${why}. Repair the driver, or give the stage \`gpus_per_cell: 0\`.`];
  }
}

export async function checkStoresAndUrls(assignment: Assignment, store: Store): Promise<string[]> {
  const urls = (assignment.spec.needs ?? []).filter((need) => need.includes("://"));
  const leads = {
    missing: "does not exist",
    unchecked: "could not be checked",
    unwritable: "cannot be written to",
  };
  return (await store.preflight(storesInUse(assignment), urls)).map(
    ({ what, answer, detail }) =>
      `${urls.includes(what) ? "The input" : "The store"} \`${what}\` ${leads[answer]}: ${detail}`,
  );
}

export function checkPaths(assignment: Assignment): string[] {
  const checkout = checkoutFolder(assignment);
  return (assignment.spec.needs ?? [])
    .filter(
      (need) => !need.includes("://") && !existsSync(resolve(checkout, need.replace(/^~(?=\/)/, homedir))),
    )
    .map(
      (need) =>
        `The input \`${need}\` does not exist. ${/^[/~]/.test(need) ? "Put it on the runner" : "Commit it, or have `setup` make it"}.`,
    );
}
