// The package has types, but its "exports" hides them.
declare module "cephes" {
  export const compiled: Promise<void>;
  export function incbet(a: number, b: number, x: number): number;
  export function incbi(a: number, b: number, y: number): number;
  export function ndtri(y: number): number;
}
