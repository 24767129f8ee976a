import { setFlagsFromString } from "node:v8";

/**
 * On a large machine V8 lets garbage grow to several times the live heap. The App's is small, so collecting sooner
 * is cheap. The young generation can be bounded only at launch, which `npm start` and the image do.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=20");
}
