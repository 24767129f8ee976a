import { SmoothedCurve, type Standing } from "./pruning-curve.ts";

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

interface Cell {
  readonly curve: SmoothedCurve;
  total: number | undefined;
  state: "running" | "finished" | "pruned";
  /** Whether its last value was NaN or infinite. */
  hasDiverged: boolean;
}

// These were tuned together. After changing one, run `npm run bench:search`. Never tune on its live set.
/** The rule is more patient while it is on course to run less than this share of the grid's steps. */
const BUDGET = 0.145;
/** Bounds on the budget for each cell to come. With less than the least, slow starters that come late are lost. */
const SPARE = { least: 0.1, most: 0.25 };
/** The part of its run in which a cell is judged. Later, there is less to save and the gaps are mostly noise. */
const JUDGED = { from: 0.025, to: 0.5 };
const GRACE = 0.6;
const PLACES = 0.05;
const DOUBLINGS = 2.7;
const NOISES = 3.9;
/** Only so many of the cells that have ended are compared with, besides the best. That bounds a report's time. */
const MOST_ENDED = 128;

/**
 * Stops a cell when too many others were clearly ahead of it at the same share of their steps. Like
 * successive halving, it lets fewer through the further they get. It also allows for a cell's pace, since the best
 * settings often start slowly, and is as patient as its budget permits.
 */
export class Pruner {
  readonly #options: PrunerOptions;
  readonly #running = new Map<string, Cell>();
  /** The latest to end, oldest first, and the best that finished. */
  readonly #ended = new Map<string, Cell>();
  /** The share of its steps that each ended cell ran. */
  readonly #costs = new Map<string, number>();
  #spent = 0;
  #origin = Infinity;
  /** The last step of the longest cell that finished. It stands in for a `total` that is not given. */
  #longest: number | undefined;

  constructor(options: PrunerOptions) {
    this.#options = options;
  }

  /** Takes in a cell from an earlier job. */
  remember(name: string, curve: readonly Report[], ended: "finished" | "pruned", total?: number): void {
    for (const report of curve) this.#record(name, report, total);
    this.end(name, ended);
  }

  /**
   * Says why the cell should stop, or null. `total` is the cell's last step, if its script says so.
   * The caller may let it run on: it counts as stopped only after `end`.
   */
  report(name: string, report: Report, total?: number): "hopeless" | "not-finite" | null {
    const cell = this.#record(name, report, total);
    // Before any training, it is a placeholder or an untrained model's overflow.
    if (!Number.isFinite(report.value)) return report.step === 0 ? null : "not-finite";
    return cell && this.#isHopeless(cell) ? "hopeless" : null;
  }

  /** A failed cell is forgotten, and may report again from the start or from a checkpoint. */
  end(name: string, how: "finished" | "pruned" | "failed"): void {
    const cell = this.#running.get(name);
    this.#running.delete(name);
    if (how === "failed") this.#forget(name);
    else if (cell) {
      const { curve } = cell;
      curve.flush();
      cell.state = how;
      if (isContender(cell)) this.#longest = Math.max(this.#longest ?? -Infinity, curve.lastStep);
      const cost = clamp(this.#shareOf(cell, curve.lastStep) || 0, 0, 1);
      this.#costs.set(name, cost);
      this.#spent += cost;
      this.#ended.set(name, cell);
      this.#dropOldest();
    }
  }

  /** Returns the cell if there is something new to judge it by. */
  #record(name: string, { step, value }: Report, total: number | undefined): Cell | null {
    let cell = this.#running.get(name);
    if (!cell) {
      this.#forget(name);
      cell = { curve: new SmoothedCurve(), total, state: "running", hasDiverged: false };
      this.#running.set(name, cell);
    }
    cell.total = total ?? cell.total;
    cell.hasDiverged = !Number.isFinite(value);
    if (cell.hasDiverged || !cell.curve.add(step, this.#options.goal === "min" ? value : -value)) return null;
    this.#origin = Math.min(this.#origin, cell.curve.origin);
    return cell;
  }

  #isHopeless(cell: Cell): boolean {
    const { cells, keep, after = -Infinity } = this.#options;
    const step = cell.curve.latest?.step ?? Number.NaN;
    const share = this.#shareOf(cell, step);
    const spared = Math.max(0, this.#shareOf(cell, after));
    const isJudged = step >= after && share >= JUDGED.from && share <= spared + JUDGED.to * (1 - spared);
    const own = isJudged && cell.curve.standingAt(step, this.#origin);
    if (!own) return false;
    const others = [...this.#ended.values(), ...this.#running.values()].filter((other) => other !== cell);
    if (others.filter(isContender).length < keep) return false;

    const left = Math.max(BUDGET * cells, 2 * keep) - this.#spent;
    const spare = clamp(left / Math.max(1, cells - this.#costs.size), SPARE.least, SPARE.most);
    const patience = spare / share;
    const ahead = others.filter((other) => isClearlyAhead(this.#standingOf(other, share), own, patience));
    return ahead.length >= Math.ceil(keep / 3) + Math.floor(PLACES * patience * (others.length + 1));
  }

  /** Null if it cannot be compared there. One that ended early by itself, or is a little behind, stands at its last. */
  #standingOf(cell: Cell, share: number): Standing | null {
    const needed = { finished: 0, running: share / 2, pruned: share }[cell.state];
    if (cell.hasDiverged || !(this.#shareOf(cell, cell.curve.lastStep) >= needed)) return null;
    return cell.curve.standingAt(this.#origin + share * this.#lengthOf(cell), this.#origin);
  }

  /** NaN while it is not known. */
  #lengthOf({ total }: Cell): number {
    const length = (total ?? this.#longest ?? Number.NaN) - this.#origin;
    return length > 0 ? length : Number.NaN;
  }

  #shareOf(cell: Cell, step: number): number {
    return (step - this.#origin) / this.#lengthOf(cell);
  }

  #forget(name: string): void {
    this.#spent -= this.#costs.get(name) ?? 0;
    this.#costs.delete(name);
    this.#ended.delete(name);
  }

  #dropOldest(): void {
    const { keep } = this.#options;
    if (this.#ended.size <= MOST_ENDED + keep) return;
    const lossOf = ({ curve }: Cell): number => curve.latest?.loss ?? Infinity;
    const finished = [...this.#ended.values()].filter(isContender);
    const best = new Set(finished.sort((a, b) => lossOf(a) - lossOf(b)).slice(0, keep));
    const oldest = [...this.#ended].find(([, cell]) => !best.has(cell));
    if (oldest) this.#ended.delete(oldest[0]);
  }
}

function isContender({ state, hasDiverged }: Cell): boolean {
  return state !== "pruned" && !hasDiverged;
}

function isClearlyAhead(rival: Standing | null, own: Standing, patience: number): boolean {
  // A cell that has just resumed has too few reports to set against a whole curve.
  if (!rival || (own.pace === null && rival.pace !== null)) return false;
  const [lead, pace] = [own.best - rival.loss, own.pace ?? 0];
  // By the geometric mean, a cell that swings wildly cannot hide behind its own noise.
  const noise = Math.sqrt(own.noise * rival.noise);
  return lead > GRACE * patience * pace + NOISES * noise && lead > DOUBLINGS * (pace - (rival.pace ?? 0));
}

function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}
