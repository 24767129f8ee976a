/** One value of the pruning metric. It may be NaN or infinite. */
export interface Report {
  readonly step: number;
  readonly value: number;
}

export interface PrunerOptions {
  readonly goal: "min" | "max";
  /** How many of the best cells the user wants at the end. */
  readonly keep: number;
  /** How many cells this pruner will see in all. */
  readonly cells: number;
  /** No cell is called hopeless before this step. */
  readonly after?: number;
}

/** Asynchronous successive halving: whenever its step doubles, a cell must be among the best to have got there. */
export class Pruner {
  private readonly rungs = new Map<number, Map<string, number>>();
  private readonly options: PrunerOptions;

  constructor(options: PrunerOptions) {
    this.options = options;
  }

  /** Takes in a cell from an earlier job. */
  remember(cell: string, curve: readonly Report[], ended: "finished" | "pruned", total?: number): void {
    for (const report of curve) this.report(cell, report, total);
    this.end(cell, ended);
  }

  /** Says why the cell should stop, or null. `total` is the cell's last step, if its script says so. */
  report(cell: string, { step, value }: Report, total?: number): "hopeless" | "not-finite" | null {
    if (!Number.isFinite(value)) return "not-finite";
    const { goal, keep, after = 0 } = this.options;
    if (step < Math.max(2, after) || step === total) return null;
    const level = Math.floor(Math.log2(step));
    const rung = this.rungs.get(level) ?? new Map<string, number>();
    this.rungs.set(level, rung);
    if (rung.has(cell)) return null;
    const loss = goal === "min" ? value : -value;
    rung.set(cell, loss);
    const ahead = [...rung.values()].filter((other) => other < loss).length;
    return ahead >= Math.max(keep, rung.size / 2) ? "hopeless" : null;
  }

  /** A failed cell is forgotten, and may report again from the start or from a checkpoint. */
  end(cell: string, how: "finished" | "pruned" | "failed"): void {
    if (how === "failed") for (const rung of this.rungs.values()) rung.delete(cell);
  }
}
