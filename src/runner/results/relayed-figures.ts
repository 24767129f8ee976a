import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathBeside, tablePath } from "../../protocol/results/read-results.ts";
import { CURVES_FILE } from "../../protocol/results/table.ts";
import { type Assignment, jobFolder } from "../assignment.ts";
import { readJobFile } from "../job-files.ts";
import type { AppRelay } from "../progress/app-relay.ts";
import { stagingFolder } from "./publish.ts";

// Only the reporter has the run credential, so it sends an old job's figures, and leaves the
// `publish` step the commit, or the reason why there is none.

type Relayed = { readonly commit?: string; readonly error?: string };

/** The supervisor writes the outcome just after its last progress. */
const OUTCOME_WAITS = [0, 100, 400, 1_500, 4_000];

function fileOf(assignment: Assignment): string {
  return join(jobFolder(assignment), "relayed.json");
}

function leave(assignment: Assignment, relayed: Relayed): void {
  try {
    writeFileSync(fileOf(assignment), JSON.stringify(relayed));
  } catch {
    // A full disk costs the links to the figures, and must not end the reporter.
  }
}

export function announceRelay(assignment: Assignment): void {
  leave(assignment, { error: "The App did not answer in time." });
}

export function isRelayed(assignment: Assignment): boolean {
  return existsSync(fileOf(assignment));
}

export async function relayFigures(assignment: Assignment, line: AppRelay): Promise<void> {
  for (const wait of OUTCOME_WAITS) if (!readJobFile(assignment, "outcome")) await sleep(wait);
  const staged = readJobFile(assignment, "outcome")?.staged;
  if (!staged) return;
  const folder = stagingFolder(assignment);
  const curves = [pathBeside(staged, CURVES_FILE)].filter((path) => existsSync(join(folder, path)));
  await line.publish(folder, [staged.results, tablePath(staged), ...curves, ...staged.figures]).then(
    (commit) => leave(assignment, { commit }),
    (error: Error) => leave(assignment, { error: error.message }),
  );
}

export function relayedCommit(assignment: Assignment): string {
  const { commit = "", error }: Relayed = JSON.parse(readFileSync(fileOf(assignment), "utf8"));
  if (!/^[0-9a-f]{40,64}$/.test(commit)) throw new Error(error);
  return commit;
}
