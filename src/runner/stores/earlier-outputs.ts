import { constants, copyFile, mkdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ISSUE_INPUT } from "../../protocol/spec/run-spec.ts";
import { type Assignment, jobFolder } from "../assignment.ts";
import { CELL_CURVES } from "../results/cell-curves.ts";
import { type FinishedCell, safeName } from "../supervisor/local-cells.ts";
import type { Manifest, Store } from "./store.ts";

/** A stage with `reads` has a folder of its own, with only those stages in it. */
export function runFolder(assignment: Assignment, stage?: string): string {
  const hasOwn = stage && assignment.spec.stages?.some(({ name, reads }) => name === stage && reads);
  return join(jobFolder(assignment), hasOwn ? `run-${stage}` : "run");
}

export function inputFolder(assignment: Assignment): string {
  return join(jobFolder(assignment), "inputs");
}

export interface Input {
  readonly url: string;
  readonly manifests: readonly Manifest[];
}

export async function findInputs({ spec }: Pick<Assignment, "spec">, store: Store): Promise<Input[]> {
  const inputs: Input[] = [];
  for (const url of spec.needs ?? []) {
    const [, issue, stage = null] = ISSUE_INPUT.exec(url) ?? [];
    if (issue) inputs.push({ url, manifests: await store.sealed(Number(issue), stage) });
  }
  return inputs;
}

/** Lays out what steps may read: other issues' outputs, and the earlier stages' from every machine. */
export class EarlierOutputs {
  private readonly laidOut = new Set<string>();
  private readonly copies: string[] = [];

  constructor(
    private readonly assignment: Assignment,
    private readonly store: Store,
  ) {}

  async layOut(stage: string, inputs: readonly Input[], finished: readonly FinishedCell[]): Promise<void> {
    const [runs, others] = [runFolder(this.assignment, stage), inputFolder(this.assignment)];
    for (const folder of [runs, others]) await mkdir(folder, { recursive: true });
    const placeOf = ({ stage, name }: Manifest): string => join(stage, safeName(name));
    const wanted = [
      ...inputs.flatMap(({ url, manifests }) =>
        manifests.map((manifest) => ({
          manifest,
          // That issue may have reused the cell from yet another.
          into: join(others, String(Number(ISSUE_INPUT.exec(url)?.[1])), placeOf(manifest)),
          from: null,
        })),
      ),
      ...finished.map(({ manifest, cell }) => ({
        manifest,
        into: join(runs, placeOf(manifest)),
        from: cell.output,
      })),
    ]
      .filter(({ into }) => !this.laidOut.has(into) && this.laidOut.add(into))
      .map((one) => ({ ...one, manifest: withoutCurves(one.manifest) }));
    for (const { manifest, into, from } of wanted) {
      await mkdir(into, { recursive: true });
      // This only saves a download: the fetch checks each file, and replaces one that is absent or wrong.
      await (from && copyDelivered(manifest, from, into).catch(() => {}));
    }
    await this.store.fetch(wanted.map(({ manifest, into }) => ({ manifest, into })));
    this.copies.push(
      ...wanted.flatMap(({ manifest, into }) => manifest.files.map(({ path }) => join(into, path))),
    );
  }

  /** Only the copies of verified files go. Whatever a step wrote among them stays. */
  async remove(): Promise<void> {
    for (const path of this.copies) await rm(path, { force: true }).catch(() => {});
  }
}

/**
 * Copies, and not links: a step that copied a link and wrote through it would change what other cells
 * read. Only delivered files, so that a step sees the same on every machine and in every attempt.
 */
async function copyDelivered({ files }: Manifest, from: string, into: string): Promise<void> {
  for (const { path } of files) {
    await mkdir(dirname(join(into, path)), { recursive: true });
    await copyFile(join(from, path), join(into, path), constants.COPYFILE_FICLONE);
  }
}

function withoutCurves(manifest: Manifest): Manifest {
  return { ...manifest, files: manifest.files.filter(({ path }) => path !== CELL_CURVES) };
}
