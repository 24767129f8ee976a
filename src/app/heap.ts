import { setFlagsFromString } from "node:v8";

/** On a large machine V8 lets garbage grow to several times the live heap. The App's is small, so collecting sooner is cheap. */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=20");
}
