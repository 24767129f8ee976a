import { defineConfig } from "vitest/config";

const common = { testTimeout: 180_000, hookTimeout: 90_000, setupFiles: ["test/support/loopback-only.ts"] };
// Scenarios start thousands of processes that reach only loopback, and each would load these certificates.
const NO_EXTRA_CERTIFICATES = { NODE_EXTRA_CA_CERTS: "" };
const JOBS = ["test/scenarios/jobs/*.spec.ts"];

export default defineConfig({
  test: {
    maxWorkers: "100%",
    projects: [
      {
        test: {
          ...common,
          name: "fast",
          include: ["src/**/*.spec.ts", "test/**/*.spec.ts"],
          exclude: [
            ...JOBS,
            "test/workflow/**",
            "test/corpus/**",
            "test/contract/**",
            "test/agents/**",
            "test/package/**",
            "test/browser/**",
            "test/replicas/**",
          ],
          env: NO_EXTRA_CERTIFICATES,
        },
      },
      { test: { ...common, name: "jobs", include: JOBS, env: NO_EXTRA_CERTIFICATES } },
      {
        test: {
          ...common,
          name: "actions-host",
          include: ["test/scenarios/**/*.spec.ts"],
          // What a webhook costs the App has no meaning where there are none.
          exclude: ["test/scenarios/rules/api-cost.spec.ts"],
          env: { ...NO_EXTRA_CERTIFICATES, EPM_TEST_HOST: "actions" },
        },
      },
      {
        test: {
          ...common,
          name: "package",
          include: ["test/package/*.spec.ts"],
          testTimeout: 900_000,
          // Cleaning up removes three trees of node_modules.
          hookTimeout: 900_000,
        },
      },
      { test: { ...common, name: "workflow", include: ["test/workflow/*.spec.ts"] } },
      { test: { ...common, name: "contract", include: ["test/contract/*.spec.ts"] } },
      { test: { ...common, name: "agents", include: ["test/agents/*.spec.ts"] } },
      { test: { ...common, name: "browser", include: ["test/browser/*.spec.ts"] } },
      { test: { ...common, name: "replicas", include: ["test/replicas/*.spec.ts"] } },
      { test: { ...common, name: "corpus", include: ["test/corpus/*.spec.ts"] } },
    ],
  },
});
