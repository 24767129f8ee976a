import { join } from "node:path";
import { type Cell, variableOf } from "../protocol/cells.ts";
import { type Assignment, outputsFolder } from "./assignment.ts";

// RUNNER_TRACKING_ID stays: it is how the runner finds stray processes when a job ends.
const WITHHELD_NAME =
  /^(?:GITHUB_|GH_|ACTIONS_|INPUT_|STATE_|EPM_|RUNNER_(?!TRACKING_ID$)|(?:PRIVATE_KEY(?:_PATH)?|WEBHOOK_SECRET)$)/;
const GITHUB_TOKEN = /\b(?:gh[pousr]_|github_pat_)[\w.-]{20,}/;
const SECRET_NAME = /TOKEN|SECRET|PASSWORD|CREDENTIAL|API_?KEY|ACCESS_KEY/i;

export function machineEnvironment(): Record<string, string> {
  const entries = Object.entries(process.env).flatMap(([name, value = ""]) =>
    WITHHELD_NAME.test(name) || GITHUB_TOKEN.test(value) ? [] : [[name, value] as const],
  );
  return Object.fromEntries(entries);
}

export function jobEnvironment(assignment: Assignment): Record<string, string> {
  const { job, issue } = assignment;
  // A cell sees only the GPUs that it is charged for.
  const visible =
    process.env.CUDA_VISIBLE_DEVICES?.split(",") ?? Array.from({ length: job.gpus }, (_, index) => index);
  return {
    PYTHONUNBUFFERED: "1",
    ...machineEnvironment(),
    CUDA_VISIBLE_DEVICES: visible.slice(0, job.gpus).join(","),
    EPM_ISSUE: String(issue),
    EPM_JOB: job.id,
    EPM_COMMIT: job.commit,
    EPM_RUN_DIR: outputsFolder(assignment),
  };
}

/** Parameters reach a step as variables, so no value is ever part of a command. */
export function cellEnvironment(assignment: Assignment, cell: Cell, folder: string): Record<string, string> {
  return {
    ...jobEnvironment(assignment),
    ...Object.fromEntries(Object.entries(cell.parameters).map(([name, value]) => [variableOf(name), value])),
    EPM_CELL: cell.name,
    EPM_OUTPUT_DIR: join(outputsFolder(assignment), folder),
    EPM_PROGRESS: join(outputsFolder(assignment), `${folder}.progress.jsonl`),
  };
}

export function secretValues({ job }: Assignment): string[] {
  const secrets = Object.entries(process.env).flatMap(([name, value = ""]) =>
    job.secrets.includes(name) || (SECRET_NAME.test(name) && value.length >= 8) ? value.split("\n") : [],
  );
  return secrets.filter((value) => value.trim().length >= 4).sort((a, b) => b.length - a.length);
}

export function mask(text: string, secrets: readonly string[]): string {
  return secrets
    .reduce((masked, secret) => masked.replaceAll(secret, "***"), text)
    .replace(new RegExp(GITHUB_TOKEN, "g"), "***");
}
