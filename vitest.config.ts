import { defineConfig } from "vitest/config";

const common = { testTimeout: 90_000, hookTimeout: 90_000, setupFiles: ["test/support/loopback-only.ts"] };

export default defineConfig({
  test: {
    maxWorkers: "100%",
    projects: [
      {
        test: {
          ...common,
          name: "core",
          include: ["src/**/*.spec.ts", "test/**/*.spec.ts"],
          exclude: ["test/workflow/**", "test/corpus/**", "test/contract/**", "test/agents/**"],
        },
      },
      { test: { ...common, name: "workflow", include: ["test/workflow/*.spec.ts"] } },
      { test: { ...common, name: "contract", include: ["test/contract/*.spec.ts"] } },
      { test: { ...common, name: "agents", include: ["test/agents/*.spec.ts"] } },
      { test: { ...common, name: "corpus", include: ["test/corpus/*.spec.ts"] } },
    ],
  },
});
