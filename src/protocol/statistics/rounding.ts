/** For a value whose uncertainty is unknown or zero. */
const PLAIN_DIGITS = 6;

/**
 * A value, to the place of its uncertainty's second digit: 0.0615846 with 0.00047 is `0.06158`. Show the
 * uncertainty itself with `rounded(uncertainty, uncertainty)`, so that both end at one place.
 */
export function rounded(value: number, uncertainty?: number | null): string {
  if (!Number.isFinite(value)) return String(value);
  if (!uncertainty || !Number.isFinite(uncertainty)) return plain(value);
  const place = exponentOf(Number(uncertainty.toPrecision(2))) - 1;
  const digits = exponentOf(Number(value.toPrecision(12))) - place + 1;
  const isFixed = place >= -8 && Math.max(Math.abs(value), uncertainty) < 1e15;
  // A spread this small is the rounding of floats.
  if (digits > 15) return String(Number(value.toPrecision(15)));
  if (isFixed) {
    const text = place < 0 ? value.toFixed(-place) : String(Math.round(value / 10 ** place) * 10 ** place);
    return Number(text) === 0 ? text.replace("-", "") : text;
  }
  if (value === 0 || digits < 1) return "0";
  return Math.abs(value) >= 1e-4 && Math.abs(value) < 1e15
    ? value.toPrecision(digits)
    : value.toExponential(digits - 1);
}

export function withSpread({ mean, sd }: { readonly mean: number; readonly sd: number | null }): string {
  return sd === null ? rounded(mean) : `${rounded(mean, sd)} ± ${rounded(sd, sd)}`;
}

/** No digit is padded with a zero that was not measured. */
function plain(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-6))
    return value.toExponential(PLAIN_DIGITS - 1).replace(/\.?0+e/, "e");
  return String(size >= 10 ** PLAIN_DIGITS ? Math.round(value) : Number(value.toPrecision(PLAIN_DIGITS)));
}

function exponentOf(value: number): number {
  return Number(value.toExponential().split("e")[1]);
}
