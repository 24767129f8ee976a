import { vi } from "vitest";
import { fakeGpus } from "./fake-gpus.ts";

/** Gives the lab's runner these GPUs. */
export function withGpus(lab, gpus) {
  const { env, set } = fakeGpus(lab.folder, gpus);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  return set;
}

/** A shell command that waits until `condition` holds. */
export function until(condition) {
  return `until ${condition}; do sleep 0.05; done`;
}
