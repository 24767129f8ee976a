import { join } from "node:path";
import { cellIdentity } from "../../protocol/spec/cell-identity.ts";
import type { PlannedCell, Stage } from "../../protocol/spec/stages.ts";
import { digest } from "../../protocol/text/digest.ts";
import { type Assignment, outputsFolder } from "../assignment.ts";
import { CELL_CURVES } from "../results/cell-curves.ts";
import type { CellUpload, Manifest, VerifyFailure } from "../stores/store.ts";

/** A cell, with its place on this machine. Its log and its progress file lie beside its output folder. */
export interface LocalCell extends PlannedCell, CellUpload {
  readonly parameters: Record<string, string>;
  /** Where release 0.1.0 put its output folder. */
  readonly formerOutput: string;
}

export interface FinishedCell {
  readonly cell: LocalCell;
  readonly manifest: Manifest;
  /** An earlier job uploaded it. */
  readonly isKept: boolean;
  readonly findings: readonly VerifyFailure[];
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
  const listing = (): string[] =>
    manifests
      .map(({ folder, files }) =>
        [
          folder,
          ...files
            .filter(({ path }) => path !== CELL_CURVES)
            .map(({ path, sha256 }) => path + sha256)
            .sort(),
        ].join(),
      )
      .sort();
  const content = contents.get(manifests) ?? digest(listing());
  contents.set(manifests, content);
  return content;
}
