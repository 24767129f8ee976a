import { join } from "node:path";
import { cellIdentity } from "../../protocol/spec/cell-identity.ts";
import type { PlannedCell, Stage } from "../../protocol/spec/stages.ts";
import { digest } from "../../protocol/text/digest.ts";
import { type Assignment, outputsFolder } from "../assignment.ts";
import { CELL_CURVES } from "../results/cell-curves.ts";
import type { StepsToDo } from "../reuse/step-keys.ts";
import type { CellUpload, Manifest, VerifyFailure } from "../stores/store.ts";

/** A cell, with its place on this machine. Its log and its progress file lie beside its output folder. */
export interface LocalCell extends PlannedCell, CellUpload {
  readonly parameters: Record<string, string>;
  /** Where release 0.1.0 put its output folder. */
  readonly formerOutput: string;
  /** Without it, every step runs and none is noted. */
  readonly toDo?: StepsToDo;
}

export interface FinishedCell {
  readonly cell: LocalCell;
  readonly manifest: Manifest;
  /** An earlier job uploaded it. */
  readonly isKept: boolean;
  readonly findings: readonly VerifyFailure[];
  readonly verifiedAt: number;
}

/** Whether the job's own commit would have made it with the same code. */
export function hasSameCode({ cell, manifest }: FinishedCell): boolean {
  return manifest.done !== undefined && manifest.done.steps.at(-1)?.key === cell.toDo?.steps.at(-1)?.key;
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
  const identity = cellIdentity(spec, stage, cell.parameters, {
    restarts: [run.series, run.redone[stage.name] ?? 0],
    upstream: contentOf(upstream),
  });
  const named = (id: string): string =>
    `${cell.title.replace(/[^\w=,.-]/g, "_").slice(0, 80)}-${id.slice(0, 12)}`;
  // The output folder outlasts a change of `delivers`, so that correcting a pattern costs no training.
  const folder = named(identity.upload);
  const [defaultStore = ""] = Object.keys(stores);
  const delivers = stage.delivers.map(({ path, store = defaultStore }) => ({ path, store }));
  return {
    ...cell,
    folder,
    // Hydra cannot parse a path that holds `=` or `,`.
    output: join(outputsFolder(assignment), named(identity.run).replaceAll("=", "-").replaceAll(",", "_")),
    formerOutput: join(outputsFolder(assignment), named(identity.run)),
    delivers,
    sources: stage.metrics,
  };
}

const contents = new WeakMap<readonly Manifest[], string>();

function contentOf(manifests: readonly Manifest[]): string {
  const content = contents.get(manifests) ?? digestOfFiles(manifests, ({ folder }) => folder);
  contents.set(manifests, content);
  return content;
}

export function digestOfFiles(
  manifests: readonly Manifest[],
  nameOf: (manifest: Manifest) => string,
): string {
  const listing = manifests.map((manifest) => {
    const files = manifest.files.filter(({ path }) => path !== CELL_CURVES);
    return [nameOf(manifest), ...files.map(({ path, sha256 }) => path + sha256).sort()].join();
  });
  return digest(listing.sort());
}
