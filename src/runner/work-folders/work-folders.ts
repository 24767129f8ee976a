import { appendFileSync, existsSync, realpathSync } from "node:fs";
import { rm, symlink } from "node:fs/promises";
import { basename, delimiter, dirname, join } from "node:path";
import { type Checkout, CheckoutCopy, COPIED_BYTES, readCheckout } from "./checkout-copy.ts";
import { listTree, readable } from "./file-tree.ts";
import { Leftovers } from "./leftovers.ts";
import { editableFolders, sharedStamps } from "./shared-places.ts";

/** Paths, relative to the checkout, of what a stage's cells wrote outside their output folders. */
export interface StageWrites {
  /** Now in the checkout, for later stages. */
  readonly passedOn: readonly string[];
  /** Cells wrote different things there, so no later stage gets any. */
  readonly disputed: readonly string[];
  /** Written where every cell could see it. */
  readonly shared: readonly string[];
}

/**
 * The working folders of one stage's cells. There are as many as cells run at once, and each is put
 * back as it was between two cells, so a sweep's disk and copying do not grow with its cells.
 */
export class WorkFolders {
  /** Files that a cell has overwritten for every cell, since they were too large to copy. */
  readonly spoiled = new Set<string>();
  private readonly copies: CheckoutCopy[] = [];
  private readonly idle: CheckoutCopy[] = [];
  private readonly finished: Leftovers;
  private readonly unfinished: Leftovers;
  private readonly stamps: Map<string, string>;
  private readonly editable: string[];
  private readonly isUvProject: boolean;

  static async open(checkout: string, stage: string, copiedBytes = COPIED_BYTES): Promise<WorkFolders> {
    return new WorkFolders(await readCheckout(realpathSync(checkout), copiedBytes), stage);
  }

  private constructor(
    private readonly checkout: Checkout,
    private readonly stage: string,
  ) {
    const left = join(dirname(checkout.folder), "left", stage);
    this.finished = new Leftovers(join(left, "finished"));
    this.unfinished = new Leftovers(join(left, "unfinished"));
    this.stamps = sharedStamps(checkout.folder, checkout.listing);
    this.editable = editableFolders(checkout);
    const projects = [...checkout.listing.keys()].filter((path) => basename(path) === "pyproject.toml");
    this.isUvProject = checkout.listing.has(".venv") && projects.join() === "pyproject.toml";
    hideEnvironmentsFromGit(checkout);
  }

  /** Copies lie beside the checkout, so that `../data` means the same in each. */
  async take(): Promise<CheckoutCopy> {
    const copy =
      this.idle.pop() ??
      new CheckoutCopy(`${this.checkout.folder}-${this.stage}-${this.copies.length + 1}`, this.checkout);
    if (!this.copies.includes(copy)) this.copies.push(copy);
    await copy.fill();
    return copy;
  }

  /** A step's environment, made to point at its copy. */
  environmentIn({ folder }: CheckoutCopy, env: Record<string, string>): Record<string, string> {
    const ownVenv = this.checkout.listing.has(".venv") ? [] : [join(folder, ".venv", "bin")];
    return {
      // Or `uv run` would install each copy over the last, in the environment that they share.
      ...(this.isUvProject && { UV_PROJECT: this.checkout.folder }),
      ...env,
      PATH: [...ownVenv, env.PATH].join(delimiter),
      PYTHONPATH: [env.PYTHONPATH, ...this.editable.map((path) => folder + path)].join(delimiter),
    };
  }

  /** If this throws, no other cell gets the copy, and what the cell wrote stays in it. */
  async giveBack(copy: CheckoutCopy, isFinished: boolean): Promise<void> {
    const { written, writtenThrough } = await copy.changes();
    for (const path of writtenThrough) this.spoiled.add(readable(path));
    if (this.spoiled.size > 0) return;
    await (isFinished ? this.finished : this.unfinished).take(copy.folder, written);
    await copy.remove(written);
    this.idle.push(copy);
  }

  async close(passesOn = true): Promise<StageWrites> {
    const { folder } = this.checkout;
    const now = sharedStamps(folder, await listTree(folder));
    const paths = new Set([...this.stamps.keys(), ...now.keys()]);
    const shared = [...paths].filter((path) => this.stamps.get(path) !== now.get(path));
    if (passesOn) await this.finished.passOn(folder);
    for (const copy of this.idle.splice(0)) {
      await rm(copy.folder, { recursive: true });
      // A cell may have noted the absolute path of a file that is now in the checkout.
      await symlink(basename(folder), copy.folder);
    }
    if (!passesOn) return { passedOn: [], disputed: [], shared };
    const { files, disputed } = this.finished;
    return {
      passedOn: files.filter((path) => !disputed.has(path)).map(readable),
      disputed: [...disputed].map(readable),
      shared,
    };
  }
}

/** In a copy an environment is a link, which a pattern such as `.venv/` does not match. */
function hideEnvironmentsFromGit({ folder, listing }: Checkout): void {
  const excludes = join(folder, ".git", "info", "exclude");
  const lines = [...listing].flatMap(([path, { kind }]) => (kind === "environment" ? `\n/${path}` : []));
  if (existsSync(excludes)) appendFileSync(excludes, lines.join(""), "latin1");
}
