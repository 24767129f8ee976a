import { defineConfig } from "vitest/config";

const patience = { testTimeout: 90_000, hookTimeout: 90_000 };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...patience,
          name: "core",
          include: ["src/**/*.spec.ts", "test/**/*.spec.ts"],
          exclude: ["test/workflow/**", "test/corpus/**"],
        },
      },
      { test: { ...patience, name: "workflow", include: ["test/workflow/*.spec.ts"] } },
      { test: { ...patience, name: "corpus", include: ["test/corpus/*.spec.ts"] } },
    ],
  },
});
