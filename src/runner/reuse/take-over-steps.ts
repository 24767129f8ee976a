import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Stage } from "../../protocol/spec/stages.ts";
import { type Assignment, outputsFolder } from "../assignment.ts";
import type { JudgedCurve } from "../search/verdicts.ts";
import type { Manifest, Store } from "../stores/store.ts";
import { ATTEMPT_SUFFIX, lastAttempt, noteAttempt, setAside } from "../supervisor/attempts.ts";
import type { LocalCell } from "../supervisor/local-cells.ts";
import { entryAt, readable } from "../work-folders/file-tree.ts";
import { appendPart, hasLog } from "./cell-steps.ts";
import type { EarlierCells } from "./earlier-cells.ts";
import { folderHolding, hasContent, placeFiles, SAME_TIME, savedFolder } from "./step-files.ts";
import { hasStep } from "./step-keys.ts";
import type { SavedFile, StepRecord } from "./step-records.ts";

/** The first steps of a cell, as some attempt did them. `base` is its output folder, if that is on this machine. */
interface Source {
  readonly steps: readonly StepRecord[];
  readonly base: string | null;
  readonly curve: JudgedCurve | undefined;
}

/**
 * A changed command gives a cell a new output folder, and a finished cell's files are in the store. This
 * fills the folder with what its unchanged steps left, before a GPU is taken.
 */
export async function takeOverSteps(
  context: { assignment: Assignment; store: Store; earlierCells: EarlierCells },
  stage: Stage,
  cells: readonly LocalCell[],
): Promise<void> {
  const open = cells.filter(hasNothingToGoOnFrom);
  const local = open.length > 0 ? foldersByKey(context.assignment) : new Map<string, string[]>();
  for (const cell of open) {
    const { toDo } = cell;
    const stored = context.earlierCells.like(cell).filter(({ pruned }) => !pruned);
    for (const [last, { key }] of [...(toDo?.steps ?? []).entries()].reverse()) {
      const manifests = stored.filter(({ done }) => done?.steps[last]?.key === key);
      const ids = [toDo?.restarts, ...manifests.map(({ done }) => done?.steps[last]?.job)];
      const sources = [
        ...ids
          .flatMap((id) => local.get(`${id} ${key}`) ?? [])
          .map((base) => ({
            base,
            ...lastAttempt({ output: base }),
          })),
        ...manifests.map((manifest) => ({ base: null, ...manifest })),
      ].map(({ base, done, curve }) => ({ base, curve, steps: done?.steps.slice(0, last + 1) ?? [] }));
      const source = sources.find((one) => one.steps[last]?.key === key && isWhole(one, manifests, stage));
      if (source && (await fill(context, cell, source, manifests))) break;
    }
  }
}

function hasNothingToGoOnFrom(cell: LocalCell): boolean {
  const last = lastAttempt(cell);
  if (!last) return !existsSync(cell.output);
  // Its steps all passed, and its files were then removed from here.
  return last.done?.steps.length === cell.toDo?.steps.length && !last.isTrained && !last.stale?.length;
}

/**
 * The output folders on this machine, by each step that they have done. Of another issue's, only what it has sealed
 * counts, so those go by the job that did the step.
 */
function foldersByKey(assignment: Assignment): Map<string, string[]> {
  const folders = new Map<string, string[]>();
  for (const issue of [assignment.issue, ...(assignment.reuse ?? [])]) {
    const outputs = outputsFolder({ ...assignment, issue });
    const names = existsSync(outputs) ? readdirSync(outputs) : [];
    for (const name of names.filter((one) => one.endsWith(ATTEMPT_SUFFIX))) {
      const base = join(outputs, name.slice(0, -ATTEMPT_SUFFIX.length));
      const done = lastAttempt({ output: base })?.done;
      for (const { key, job } of done?.steps ?? []) {
        const id = `${issue === assignment.issue ? done?.restarts : job} ${key}`;
        folders.set(id, [...(folders.get(id) ?? []), base]);
      }
    }
  }
  return folders;
}

function isWhole({ steps, base }: Source, manifests: readonly Manifest[], stage: Stage): boolean {
  const record = steps.at(-1) as StepRecord;
  const isThere = (file: SavedFile): boolean =>
    Boolean(
      !hasContent(file) ||
        (base && folderHolding(base, steps.length - 1, file)) ||
        manifestHolding(manifests, file),
    );
  return (
    (base ? hasLog(base, record, stage) : stage.metrics.logs.length === 0) &&
    record.files?.every(isThere) === true
  );
}

const stampsOfFiles = new WeakMap<Manifest, Map<string, string>>();

/** A delivered file is the step's own if no later step had touched it. */
function manifestHolding(manifests: readonly Manifest[], file: SavedFile): Manifest | undefined {
  return manifests.find((manifest) => {
    const stamps =
      stampsOfFiles.get(manifest) ?? new Map(manifest.files.map(({ path, stamp }) => [path, stamp]));
    stampsOfFiles.set(manifest, stamps);
    const [size, nanoseconds] = (stamps.get(readable(file.path)) ?? "").split(":").map(Number);
    return (
      file.place === "output" &&
      size === file.size &&
      Math.abs(Number(nanoseconds) / 1e6 - file.mtimeMs) < SAME_TIME
    );
  });
}

/** False if a file could not be had after all. The cell's folder is then as it was. */
async function fill(
  { assignment, store }: { assignment: Assignment; store: Store },
  cell: LocalCell,
  { steps, base, curve }: Source,
  manifests: readonly Manifest[],
): Promise<boolean> {
  const [last, record] = [steps.length - 1, steps.at(-1) as StepRecord];
  const { files = [] } = record;
  const filling = `${cell.output}.filling`;
  const parts = ["", ".steps", ".log", ".progress.jsonl"];
  const clear = (): void => {
    for (const suffix of parts) rmSync(filling + suffix, { recursive: true, force: true });
  };
  const from = (file: SavedFile): string | null => base && folderHolding(base, last, file);
  const into = (file: SavedFile): string =>
    file.place === "output" ? filling : savedFolder(filling, last, file);
  try {
    clear();
    mkdirSync(filling);
    const lacking = files.filter((file) => hasContent(file) && !from(file));
    const pathsIn = (manifest: Manifest): string[] =>
      lacking
        .filter((file) => manifestHolding(manifests, file) === manifest)
        .map(({ path }) => readable(path));
    await store.fetch(
      manifests
        .map((manifest) => ({ manifest, into: filling, paths: pathsIn(manifest) }))
        .filter(({ paths }) => paths.length > 0),
    );
    await placeFiles(
      files.filter((file) => file.place === "output" || hasContent(file)),
      into,
      from,
    );
    // A later step may change these in the output folder, and fail.
    const small = files.filter(({ place, kind }) => place === "output" && kind === "copied");
    await placeFiles(
      small,
      (file) => savedFolder(filling, last, file),
      () => filling,
    );
    if (base && cell.sources?.logs.length) await appendPart(`${base}.log`, record.log, `${filling}.log`);
    if (base) await appendPart(`${base}.progress.jsonl`, [0, record.progress], `${filling}.progress.jsonl`);
  } catch (error) {
    clear();
    process.stdout.write(
      `--- ${cell.title}: the files of its step ${record.name} could not be brought back: ${error}\n`,
    );
    return false;
  }
  const own: StepRecord = {
    ...record,
    files: files.map((file) => ({
      ...file,
      mtimeMs: (hasContent(file) && entryAt(into(file), file.path)?.mtimeMs) || 0,
    })),
    log: [0, cell.sources?.logs.length ? record.log[1] - record.log[0] : 0],
    progress: base ? record.progress : 0,
  };
  const { id: job, commit } = assignment.job;
  setAside(cell, job);
  for (const suffix of parts)
    if (existsSync(filling + suffix)) renameSync(filling + suffix, cell.output + suffix);
  const done = cell.toDo && {
    ...cell.toDo,
    steps: [...steps.slice(0, -1).map(({ files: _, ...step }) => step), own],
  };
  noteAttempt(cell, {
    job,
    commit,
    isTrained: steps.length === cell.toDo?.steps.length,
    done,
    logFrom: 0,
    ...(curve && hasStep(done, curve.key) && { curve }),
  });
  return true;
}
