import type { CellProgress } from "../../protocol/runs/progress.ts";
import { GrowingFile } from "../process/growing-file.ts";

const BYTES_PER_READ = 256_000;
const CURVE_POINTS = 64;

interface Sample {
  readonly step: number;
  readonly at: number;
}

/** What a cell has written to `$EPM_PROGRESS`. A line that makes no sense is passed over. */
export class ProgressLines {
  private readonly file: GrowingFile;
  private first: Sample | null = null;
  private last: Sample | null = null;
  private total: number | null = null;
  private loss: CellProgress["loss"] = null;
  private curve: [number, number][] = [];
  private losses = 0;
  private stride = 1;

  constructor(path: string) {
    this.file = new GrowingFile(path, BYTES_PER_READ);
  }

  read(now: number): void {
    for (const line of this.file.readLines().lines) {
      // The longer names are those of LLaMA-Factory's log.
      const {
        current_steps,
        total_steps,
        step = current_steps,
        total = total_steps,
        loss,
      } = parseProgressLine(line);
      if (isNumber(step)) this.noteStep({ step, at: now });
      if (isNumber(total) && total > 0) this.total = total;
      if (isNumber(loss)) this.noteLoss(isNumber(step) ? step : this.losses + 1, loss);
      else if (typeof loss === "string" && /^-?(?:nan|inf(?:inity)?)$/i.test(loss)) this.loss = loss;
    }
  }

  private noteStep(sample: Sample): void {
    if (sample.step === this.last?.step) return;
    // A count that starts again is another loop, with a pace and a length of its own.
    const startsAgain = this.last !== null && sample.step < this.last.step;
    if (startsAgain) this.total = null;
    // The time before the first line is loading, or work that was resumed, and says nothing of the pace.
    if (!this.first || startsAgain || this.first.at === sample.at) this.first = sample;
    this.last = sample;
  }

  private noteLoss(step: number, loss: number): void {
    this.loss = loss;
    if (step < (this.curve.at(-1)?.[0] ?? step)) Object.assign(this, { curve: [], losses: 0, stride: 1 });
    if (this.losses++ % this.stride === 0) this.curve.push([step, loss]);
    if (this.curve.length <= CURVE_POINTS) return;
    this.curve = this.curve.filter((_, index) => index % 2 === 0);
    this.stride *= 2;
  }

  /** Null until two lines show the pace. */
  get secondsLeft(): number | null {
    const { first, last, total } = this;
    if (!first || !last || total === null || last.step === first.step) return null;
    return (Math.max(0, total - last.step) * (last.at - first.at)) / (last.step - first.step) / 1_000;
  }

  get shown(): Pick<CellProgress, "step" | "total" | "loss" | "curve"> {
    return { step: this.last?.step ?? null, total: this.total, loss: this.loss, curve: this.curve };
  }
}

function isNumber(value: unknown): value is number {
  return typeof value === "number" && Number.isFinite(value);
}

export function parseProgressLine(line: string): Record<string, unknown> {
  try {
    // Python's json writes NaN and Infinity bare, and a diverged loss is the one that most needs showing.
    return { ...JSON.parse(line.replace(/(?<=": ?)(NaN|-?Infinity)(?=[,}])/g, '"$1"')) };
  } catch {
    return {};
  }
}
