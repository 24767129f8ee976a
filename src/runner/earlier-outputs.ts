import { mkdir, readdir, rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { ISSUE_INPUT } from "../protocol/run-spec.ts";
import { type Assignment, jobFolder } from "./assignment.ts";
import { type FinishedCell, safeName } from "./local-cells.ts";
import type { Manifest, Store } from "./store.ts";

export function runFolder(assignment: Assignment): string {
  return join(jobFolder(assignment), "run");
}

export function inputFolder(assignment: Assignment): string {
  return join(jobFolder(assignment), "inputs");
}

export interface Input {
  readonly url: string;
  readonly manifests: readonly Manifest[];
}

export async function findInputs({ spec }: Assignment, store: Store): Promise<Input[]> {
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

  async layOut(inputs: readonly Input[], finished: readonly FinishedCell[]): Promise<void> {
    const [runs, others] = [runFolder(this.assignment), inputFolder(this.assignment)];
    for (const folder of [runs, others]) await mkdir(folder, { recursive: true });
    const placeOf = ({ stage, name }: Manifest): string => join(stage, safeName(name));
    const wanted = [
      ...inputs.flatMap(({ manifests }) =>
        manifests.map((manifest) => ({
          manifest,
          into: join(others, String(manifest.issue), placeOf(manifest)),
          from: null,
        })),
      ),
      ...finished.map(({ manifest, cell, isKept }) => ({
        manifest,
        into: join(runs, placeOf(manifest)),
        from: isKept ? null : cell.output,
      })),
    ].filter(({ into }) => !this.laidOut.has(into) && this.laidOut.add(into));
    for (const { into, from } of wanted)
      await (from ? linkFiles(from, into) : mkdir(into, { recursive: true }));
    await this.store.fetch(
      wanted.filter(({ from }) => !from).map(({ manifest, into }) => ({ manifest, into })),
    );
    this.copies.push(
      ...wanted.flatMap(({ manifest, into }) => manifest.files.map(({ path }) => join(into, path))),
    );
  }

  /** Only the copies and links of verified files go. Whatever a step wrote among them stays. */
  async remove(): Promise<void> {
    for (const path of this.copies) await rm(path, { force: true }).catch(() => {});
  }
}

/** Real folders with linked files, since `find` and Python's `rglob` do not enter a linked folder. */
async function linkFiles(from: string, into: string): Promise<void> {
  await mkdir(into, { recursive: true });
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(into, entry.name)];
    await (entry.isDirectory() ? linkFiles(source, target) : symlink(source, target));
  }
}
