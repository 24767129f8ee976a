export interface Pace {
  /** How long each cell that finished took. */
  readonly finished: readonly number[];
  readonly running: readonly { readonly seconds: number; readonly secondsLeft: number | null }[];
  readonly pending: number;
  readonly uploads: { readonly waiting: number; readonly secondsPerCell: number | null };
}

export interface Forecast {
  /** Summed over the cells. */
  readonly cellSeconds: number;
  /** On the clock, with cells side by side and uploads beside them. */
  readonly secondsLeft: number;
}

/** Null until a cell has finished or shown its pace. */
export function forecast({ finished, running, pending, uploads }: Pace): Forecast | null {
  const projected = running.flatMap(({ seconds, secondsLeft }) =>
    secondsLeft === null ? [] : seconds + secondsLeft,
  );
  const known = [...finished, ...projected];
  if (known.length === 0) return null;
  const usual = sum(known) / known.length;
  // Progress lines cover one loop, and a cell that has finished shows what comes after it too.
  const least = finished.length > 0 ? sum(finished) / finished.length : 0;
  const left = running.map(({ seconds, secondsLeft }) =>
    Math.max(0, secondsLeft ?? usual - seconds, least - seconds),
  );
  const cellSeconds = sum(left) + pending * usual;
  const training = Math.max(...left, pending > 0 ? usual : 0, cellSeconds / Math.max(1, running.length));
  const perUpload = uploads.secondsPerCell ?? 0;
  const allUploads = (uploads.waiting + running.length + pending) * perUpload;
  return { cellSeconds, secondsLeft: Math.max(training + (training > 0 ? perUpload : 0), allUploads) };
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
