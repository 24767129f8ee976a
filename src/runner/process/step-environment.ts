import { homedir, tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { argumentArrays } from "../../protocol/spec/cell-arguments.ts";
import { variableOf } from "../../protocol/spec/cells.ts";
import { type Assignment, checkoutFolder, jobFolder, workRoot } from "../assignment.ts";
import { diskOf } from "../gpus/disks.ts";
import { inputFolder, runFolder } from "../stores/earlier-outputs.ts";
import type { LocalCell } from "../supervisor/local-cells.ts";
import { isSecret, passableVariables } from "./secrets.ts";

/** These would lead a job into another's code or packages. */
const SHARED_STATE = /^(?:_?EPM_.*|PYTHONPATH|VIRTUAL_ENV|UV_PROJECT_ENVIRONMENT)$/;

/** Each variable, and its default under the cache folder. */
const CACHES = {
  XDG_CACHE_HOME: "",
  HF_HOME: "huggingface",
  TORCH_HOME: "torch",
  TRITON_CACHE_DIR: "triton",
  UV_CACHE_DIR: "uv",
  PIP_CACHE_DIR: "pip",
  WANDB_CACHE_DIR: "wandb",
};

/** The runner's environment, with nothing of GitHub's in it. */
export function machineEnvironment(): Record<string, string> {
  return passableVariables(process.env, "steps");
}

/** Caches move to the work disk, unless home is on it already or the runner has placed them. */
function cacheVariables(): Record<string, string> {
  if (process.env.XDG_CACHE_HOME || diskOf(homedir()).device === diskOf(workRoot()).device) return {};
  const unset = Object.entries(CACHES).filter(([name]) => !process.env[name]);
  return Object.fromEntries(unset.map(([name, folder]) => [name, join(workRoot(), "cache", folder)]));
}

/** Where steps write, other than their own folders. */
export function scratchFolders(): string[] {
  const env = { XDG_CACHE_HOME: join(homedir(), ".cache"), ...process.env, ...cacheVariables() };
  const caches = Object.entries(env).filter(([name]) => name in CACHES || /^HF_\w+_CACHE$/.test(name));
  return [...caches.flatMap(([, path]) => path || []), tmpdir()];
}

export function jobEnvironment(assignment: Assignment, pythonFolder: string): Record<string, string> {
  const { job, issue, secrets } = assignment;
  const inherited = Object.entries(machineEnvironment()).filter(
    ([name, value]) =>
      secrets.includes(name) || !(isSecret(assignment, name, value) || SHARED_STATE.test(name)),
  );
  return {
    PYTHONUNBUFFERED: "1",
    // When one worker has saved and exits, torchrun gives the others this long, in place of 30 seconds.
    TORCH_ELASTIC_SHUTDOWN_TIMEOUT: "300",
    ...Object.fromEntries(inherited),
    ...cacheVariables(),
    // What `setup` installs in the checkout is then what `python3` finds.
    PATH: [join(checkoutFolder(assignment), ".venv", "bin"), process.env.PATH]
      .filter(Boolean)
      .join(delimiter),
    PYTHONPATH: pythonFolder,
    // Without it, CUDA may number the GPUs differently from nvidia-smi.
    CUDA_DEVICE_ORDER: "PCI_BUS_ID",
    CUDA_VISIBLE_DEVICES: "",
    EPM_ISSUE: String(issue),
    EPM_JOB: job.id,
    EPM_COMMIT: job.commit,
    EPM_PYTHON_DIR: pythonFolder,
    EPM_RUN_DIR: runFolder(assignment),
    EPM_INPUT_DIR: inputFolder(assignment),
    EPM_PROGRESS: join(jobFolder(assignment), "setup.progress.jsonl"),
  };
}

/** Parameters reach a step as variables, so no value is ever part of a command. */
export function cellVariables(
  cell: LocalCell,
  gpus: readonly string[],
  port: number,
): Record<string, string> {
  return {
    ...Object.fromEntries(Object.entries(cell.parameters).map(([name, value]) => [variableOf(name), value])),
    _EPM_ARRAYS: argumentArrays(cell.parameters),
    CUDA_VISIBLE_DEVICES: gpus.join(","),
    // torchrun reads only the second.
    MASTER_PORT: String(port),
    PET_MASTER_PORT: String(port),
    EPM_STAGE: cell.stage,
    EPM_CELL: cell.name,
    EPM_OUTPUT_DIR: cell.output,
    EPM_PROGRESS: `${cell.output}.progress.jsonl`,
  };
}
