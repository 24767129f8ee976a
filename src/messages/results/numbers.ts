import type { Mean } from "../../protocol/results/summary.ts";

const DIGITS = { value: 6, spread: 2 };

/** How a metric is written, everywhere. No digit is padded with a zero that was not measured. */
export function figure(value: number, digits = DIGITS.value): string {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-6))
    return value.toExponential(digits - 1).replace(/\.?0+e/, "e");
  return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

export function withSpread({ mean, sd }: Mean): string {
  return sd === null ? figure(mean) : `${figure(mean)} ± ${figure(sd, DIGITS.spread)}`;
}

/** As in "2 of 3 seeds". */
export function share(part: number, whole: number, noun: string): string {
  return `${part.toLocaleString("en-US")} of ${whole.toLocaleString("en-US")} ${noun}`;
}
