import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../protocol/digest.ts";
import type { PlannedCell, Stage } from "../protocol/stages.ts";
import { type Assignment, outputsFolder } from "./assignment.ts";
import type { CellUpload, Finding, Manifest } from "./store.ts";

/** A cell, with its place on this machine. Its log and its progress file lie beside its output folder. */
export interface LocalCell extends PlannedCell, CellUpload {
  readonly parameters: Record<string, string>;
}

export interface FinishedCell {
  readonly cell: LocalCell;
  readonly manifest: Manifest;
  /** An earlier job uploaded it. */
  readonly isKept: boolean;
  readonly findings: readonly Finding[];
  readonly verifiedAt: number;
}

/** A name for a folder. One that had to change gets a digest, so that no two cells share it. */
export function safeName(name: string): string {
  const safe = name.replace(/[^\w=,.+-]/g, "_").slice(0, 120);
  return safe === name ? name : `${safe}-${digest(name).slice(0, 8)}`;
}

/** A cell becomes another cell when its commands, its deliverables or anything that it could read changes. */
export function placeCell(
  assignment: Assignment,
  stage: Stage,
  cell: PlannedCell,
  upstream: readonly Manifest[],
): LocalCell {
  const { spec, run, stores } = assignment;
  const identity = digest([
    [stage.name, Object.entries(cell.parameters).sort()],
    [spec.setup ?? null, stage.steps, stage.delivers, stage.gpusPerCell],
    [run.series, run.redone[stage.name] ?? 0],
    contentOf(upstream),
  ]);
  const folder = `${cell.title.replace(/[^\w=,.-]/g, "_").slice(0, 80)}-${identity.slice(0, 12)}`;
  const [defaultStore = ""] = Object.keys(stores);
  const delivers = stage.delivers.map(({ path, store = defaultStore }) => ({ path, store }));
  return { ...cell, folder, output: join(outputsFolder(assignment), folder), delivers };
}

const contents = new WeakMap<readonly Manifest[], string>();

function contentOf(manifests: readonly Manifest[]): string {
  const listing = (): string[] =>
    manifests
      .map(({ folder, files }) => [folder, ...files.map(({ path, sha256 }) => path + sha256).sort()].join())
      .sort();
  const content = contents.get(manifests) ?? digest(listing());
  contents.set(manifests, content);
  return content;
}

/** Says that the steps have all passed and their files are here, so a failed upload costs no training. */
export function markTrained({ output }: LocalCell, commit: string): void {
  try {
    writeFileSync(`${output}.trained`, commit);
  } catch {
    // On a full disk the upload is still worth trying.
  }
}

export function unmarkTrained({ output }: LocalCell): void {
  rmSync(`${output}.trained`, { force: true });
}

/** The commit that made the files, or null. */
export function trainedAt({ output }: LocalCell): string | null {
  try {
    return /^[0-9a-f]{40,64}$/.exec(readFileSync(`${output}.trained`, "utf8"))?.[0] ?? null;
  } catch {
    return null;
  }
}

/** The output folders that can repair a bad copy, by the cell's id. */
export function outputsAtHand(cells: readonly LocalCell[]): Record<string, string> {
  return Object.fromEntries(cells.filter(trainedAt).map(({ folder, output }) => [folder, output]));
}
