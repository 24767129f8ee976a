/** The first of some times, any of which may be absent. */
export function earliest(times: readonly (number | null)[]): number | null {
  const given = times.filter((at) => at !== null);
  return given.length > 0 ? Math.min(...given) : null;
}
