import cephes from "./load-cephes.cjs";

/** The chance that Student's t is above `t`. Cephes's own `stdtr` takes only whole degrees of freedom. */
export function tAbove(t: number, df: number): number {
  const tail = cephes().incbet(df / 2, 0.5, df / (df + t * t)) / 2;
  return t > 0 ? tail : 1 - tail;
}

/** The t that is exceeded with this chance, which is under a half. */
export function tCritical(chance: number, df: number): number {
  const x = cephes().incbi(df / 2, 0.5, 2 * chance);
  return Math.sqrt((df * (1 - x)) / x);
}

export function zCritical(chance: number): number {
  return -cephes().ndtri(chance);
}
