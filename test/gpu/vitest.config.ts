import { defineConfig } from "vitest/config";

// The files do not end in `.spec.ts`, so that no suite that must pass without a GPU picks them up.
export default defineConfig({
  test: {
    include: ["test/gpu/*.gpu.ts"],
    globalSetup: ["test/gpu/card.ts", "test/support/global-setup.ts"],
    setupFiles: "test/support/loopback-only.ts",
    fileParallelism: false,
    testTimeout: 180_000,
    hookTimeout: 90_000,
  },
});
