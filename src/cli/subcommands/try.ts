import { existsSync, lstatSync } from "node:fs";
import { constants, cp, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { execa } from "execa";
import { DEFAULT_CONFIG } from "../../config/parse-config.ts";
import type { Config } from "../../config/schema.ts";
import { fullNameOf } from "../../github/client.ts";
import { packagePath } from "../../install/package-root.ts";
import { outputOf, repositoryRoot } from "../../local/output-of.ts";
import { initialState } from "../../pipeline/state/state.ts";
import { CONFIG_PATH } from "../../protocol/names.ts";
import { choicesOf, ISSUE_INPUT, type RunSpec } from "../../protocol/spec/run-spec.ts";
import { type PlannedCell, possibleCells, stagesOf } from "../../protocol/spec/stages.ts";
import { digest } from "../../protocol/text/digest.ts";
import { workRoot } from "../../runner/assignment.ts";
import { findInputs, type Input } from "../../runner/stores/earlier-outputs.ts";
import { withStoredRun } from "../../runner/stores/stored-run.ts";
import { type FinishedCell, safeName } from "../../runner/supervisor/local-cells.ts";
import { printable } from "../input.ts";
import { cellsNamed } from "../named-cells.ts";
import { readValidConfig } from "../named-files.ts";
import { metricLines, problemLines, runOneCell } from "../one-cell.ts";
import { paint, UsageError } from "../output.ts";
import { type RemoteOptions, withRepository } from "../remote.ts";
import { readSpecFile } from "../spec-file.ts";

interface Options extends RemoteOptions {
  readonly variant?: string;
  readonly json?: boolean;
}

export async function tryCell(file: string, name: string | undefined, options: Options): Promise<void> {
  const root = await repositoryRoot();
  const known = existsSync(join(root, CONFIG_PATH))
    ? await readValidConfig(join(root, CONFIG_PATH))
    : undefined;
  const config = known ?? DEFAULT_CONFIG;
  const read = await readSpecFile(file, known);
  if (!read.spec) throw new Error(`${file} is a campaign, which has no cells. Try one of its experiments.`);
  const spec = variantOf(read.spec, options.variant);
  const cells = possibleCells(spec);
  const [cell] = (name === undefined ? cells : cellsNamed(name, cells)) as [PlannedCell];
  const placeOf = ({ title }: PlannedCell): string =>
    `tries/${basename(root).replace(/[^\w-]/g, "_")}-${digest(root).slice(0, 8)}/${safeName(title).replace(/[=,+]/g, "_")}-${digest(title).slice(0, 6)}`;
  const noteOf = (one: PlannedCell): string => join(workRoot(), placeOf(one), "finished.json");

  const reads = stagesOf(spec).find((stage) => stage.name === cell.stage)?.reads;
  const before = cells.filter(({ stage }) => reads?.includes(stage));
  const earlier: FinishedCell[] = [];
  for (const note of before.map(noteOf).filter(existsSync))
    earlier.push(JSON.parse(await readFile(note, "utf8")));
  if (earlier.length < before.length)
    console.error(
      `epm: $EPM_RUN_DIR has only what your tries of earlier stages delivered: ${earlier.length} of ${before.length} cells.`,
    );
  const head = await outputOf("git", "rev-parse", "--verify", "--quiet", "HEAD");
  await rm(noteOf(cell), { force: true });
  const { report, finished } = await runOneCell({
    ...{ place: placeOf(cell), issue: 0, commit: head ?? "0".repeat(40), spec, cell, config, earlier },
    inputs: await inputsOf(spec, config, options),
    json: options.json,
    checkOut: (folder) => copyWorkingTree(root, head, folder),
  });
  if (report.ok) await writeFile(noteOf(cell), JSON.stringify(finished));
  else process.exitCode = 1;
  if (options.json) return console.log(JSON.stringify(report));
  const verdict = report.ok
    ? `${paint("green", "Passed:")} ${printable(cell.title)}.`
    : "As in a job, the cell had no file that git ignores.";
  console.log(
    [
      "",
      ...metricLines(report),
      ...problemLines(report),
      `${verdict} Its output is in ${report.outputDir}`,
    ].join("\n"),
  );
}

function variantOf(spec: RunSpec, name: string | undefined): RunSpec {
  const choices = choicesOf(spec);
  const chosen = choices.find(({ variant }) => name === undefined || variant === name);
  const names = choices.flatMap(({ variant }) => variant ?? []).join(", ");
  if (!chosen) throw new UsageError(names ? `Give --variant one of: ${names}.` : "The spec has no variants.");
  if (name === undefined && names)
    console.error(`epm: This is the variant ${chosen.variant}. --variant takes: ${names}.`);
  return chosen.spec;
}

/** Only an `epm://` input needs to know which repository this is. */
async function inputsOf(spec: RunSpec, config: Config, options: Options): Promise<Input[]> {
  if (!spec.needs?.some((need) => ISSUE_INPUT.test(need))) return [];
  const where = { state: initialState(0), policy: { config, configProblems: [] } };
  return withRepository(options, (repository) =>
    withStoredRun(where, fullNameOf(repository), packagePath("action/python"), async (run) => {
      const inputs = await findInputs({ spec }, run.store);
      const absent = inputs.find(({ manifests }) => manifests.length === 0);
      if (absent) throw new Error(`The input ${absent.url} has no verified outputs. ${run.whereabouts}`);
      return inputs;
    }),
  );
}

/** What `git add --all` would commit, so that the steps leave the working tree alone, and lack what a job would lack. */
async function copyWorkingTree(root: string, head: string | null, folder: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  await execa("git", ["clone", "--quiet", "--shared", "--no-checkout", root, folder]);
  if (head) await execa("git", ["reset", "--quiet", head], { cwd: folder });
  const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const { stdout } = await execa("git", list, { cwd: root });
  for (const path of new Set(stdout.split("\0").filter(Boolean))) {
    if (
      !lstatSync(join(root, path), { throwIfNoEntry: false }) ||
      join(root, path).startsWith(`${workRoot()}/`)
    )
      continue;
    // A submodule is listed as one folder.
    await cp(join(root, path), join(folder, path), {
      ...{ recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE },
      filter: (source) => basename(source) !== ".git",
    });
  }
}
