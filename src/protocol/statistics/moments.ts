export interface Moments {
  readonly n: number;
  readonly mean: number;
  /** The sample standard deviation, and null for a single value. */
  readonly sd: number | null;
}

/** Of one or more finite values. They are scaled first, since 1e-170 squared is 0 and 1e170 squared is infinite. */
export function momentsOf(values: readonly number[]): Moments {
  const n = values.length;
  const [first = Number.NaN] = values;
  // Equal values must give exactly that value and no spread, whatever rounding the sum has.
  if (values.every((value) => value === first)) return { n, mean: first, sd: n > 1 ? 0 : null };
  const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  // A power of two, so that scaling rounds nothing.
  const scale = 2 ** Math.min(1023, Math.floor(Math.log2(largest)));
  const mean = values.reduce((sum, value) => sum + value / scale, 0) / n;
  const squares = values.reduce((sum, value) => sum + (value / scale - mean) ** 2, 0);
  return { n, mean: mean * scale, sd: Math.sqrt(squares / (n - 1)) * scale };
}
