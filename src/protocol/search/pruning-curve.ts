/** How a cell stands at some step. Lower losses are better, whatever the goal. */
export interface Standing {
  readonly loss: number;
  /** The lowest of its recent losses, so that a spike is not held against it. */
  readonly best: number;
  /** How far that falls when the steps double, at its recent rate. Null if its reports began too lately to tell. */
  readonly pace: number | null;
  /** The usual size of its recent rises. */
  readonly noise: number;
}

interface Point {
  readonly step: number;
  readonly loss: number;
}

/** Each point stands this much further from the first than the last did, so a million reports make 130 points. */
const GROWTH = 1.1;
/** "Recent" is since this share of the steps so far. */
const RECENT = 0.7;

/** A cell's reports, averaged over ever longer stretches. That bounds memory, and smooths frequent, noisy reports. */
export class SmoothedCurve {
  readonly #points: Point[] = [];
  #pending = { steps: 0, losses: 0, count: 0 };
  #smoothedTo = -Infinity;
  lastStep = -Infinity;

  /** Says whether the report completed a point. One that does not advance the step is ignored. */
  add(step: number, loss: number): boolean {
    if (!Number.isFinite(step) || step <= this.lastStep) return false;
    this.lastStep = step;
    this.#pending.steps += step;
    this.#pending.losses += loss;
    this.#pending.count += 1;
    const first = this.#points[0]?.step;
    if (first !== undefined && step - first < GROWTH * (this.#smoothedTo - first)) return false;
    this.flush();
    return true;
  }

  flush(): void {
    const { steps, losses, count } = this.#pending;
    if (count === 0) return;
    this.#points.push({ step: steps / count, loss: losses / count });
    this.#pending = { steps: 0, losses: 0, count: 0 };
    this.#smoothedTo = this.lastStep;
  }

  get latest(): Point | undefined {
    return this.#points.at(-1);
  }

  /** The step at which training began: 0, unless the count goes on from a checkpoint's. Infinite until two reports tell. */
  get origin(): number {
    const [first, second] = this.#points;
    if (!first || !second) return Infinity;
    return first.step > 4 * (second.step - first.step) ? first.step : Math.min(0, first.step);
  }

  /** Null before its first point. Past its last, it stands as it did there. */
  standingAt(wanted: number, origin: number): Standing | null {
    // A step that was worked out from a share can miss a point by a rounding error.
    const near = this.#points.find((point) => Math.abs(point.step - wanted) <= 1e-12 * Math.abs(wanted));
    const step = Math.min(near?.step ?? wanted, this.latest?.step ?? wanted);
    const earlier = (share: number): number => origin + share * (step - origin);
    const loss = this.#lossAt(step);
    if (loss === null) return null;
    let [best, bestBefore, squares, moves] = [loss, this.#lossAt(earlier(RECENT)), 0, 0];
    let previous: Point | undefined;
    for (const point of this.#points) {
      if (point.step > step) break;
      if (point.step >= earlier(RECENT ** 2)) {
        best = Math.min(best, point.loss);
        if (bestBefore !== null && point.step <= earlier(RECENT))
          bestBefore = Math.min(bestBefore, point.loss);
        squares += Math.max(0, point.loss - (previous ?? point).loss) ** 2;
        moves += 1;
      }
      previous = point;
    }
    const pace = bestBefore === null ? null : Math.max(0, bestBefore - best) / -Math.log2(RECENT);
    return { loss, best, pace, noise: Math.sqrt(squares / Math.max(1, moves)) };
  }

  #lossAt(step: number): number | null {
    const index = this.#points.findIndex((point) => point.step >= step);
    const [before, after] = [this.#points[index - 1], this.#points[index]];
    if (after?.step === step) return after.loss;
    if (!before || !after) return null;
    return before.loss + ((after.loss - before.loss) * (step - before.step)) / (after.step - before.step);
  }
}
