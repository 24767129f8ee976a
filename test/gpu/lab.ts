import { vi } from "vitest";
import { test as withoutGpu } from "../support/lab.ts";
import { CARD, usedMebibytes } from "./card.ts";

/** A lab whose runner has the real GPU. A test fails if it leaves any memory taken. */
export const test = withoutGpu.extend({
  lab: async ({ lab }, use) => {
    vi.stubEnv("CUDA_VISIBLE_DEVICES", CARD);
    vi.stubEnv("EPM_PRETEND_GPU", "");
    await use(lab);
    await vi.waitUntil(() => usedMebibytes() < 100, 10_000);
  },
});
