/** For a value whose uncertainty is unknown or zero. */
const PLAIN_DIGITS = 6;

/**
 * A value, to the place of its uncertainty's second digit: 0.0615846 with 0.00047 is `0.06158`. Show the
 * uncertainty itself with `rounded(uncertainty, uncertainty)`, so that both end at one place.
 */
export function rounded(value: number, uncertainty?: number | null): string {
  if (!Number.isFinite(value)) return String(value);
  if (!uncertainty || !Number.isFinite(uncertainty))
    return String(Number.isSafeInteger(value) ? value : Number(value.toPrecision(PLAIN_DIGITS)));
  const place = exponentOf(Number(uncertainty.toPrecision(2))) - 1;
  const digits = exponentOf(value) - place + 1;
  const isFixed = place >= -8 && Math.max(Math.abs(value), uncertainty) < 1e15;
  if (isFixed && digits <= 15) {
    const text = place < 0 ? value.toFixed(-place) : String(Math.round(value / 10 ** place) * 10 ** place);
    return Number(text) === 0 ? text.replace("-", "") : text;
  }
  if (value === 0 || digits < 1) return "0";
  // A spread this small is the rounding of floats.
  if (digits > 15) return String(Number(value.toPrecision(15)));
  return Math.abs(value) >= 1e-4 && Math.abs(value) < 1e15
    ? value.toPrecision(digits)
    : value.toExponential(digits - 1);
}

function exponentOf(value: number): number {
  return Number(value.toExponential().split("e")[1]);
}
