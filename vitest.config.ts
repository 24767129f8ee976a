import { defineConfig, type TestUserConfig } from "vitest/config";

/** Tests that start real jobs or many processes, wait for real time to pass, or try random inputs. They are too slow for `npm test`. */
const JOBS = [
  "src/runner/logs/job-logs.spec.ts",
  "src/runner/supervisor/{cell-runner,steps,supervise}.spec.ts",
  "test/{hosts,python,text-stays-text}.spec.ts",
  "test/app/{long-runs,operations}.spec.ts",
  "test/cli/{experiment,install,local,mcp,pods,serve,smoke}.spec.ts",
  "test/compatibility/stored.spec.ts",
  "test/dashboard/{command,editing,posting}.spec.ts",
  "test/github/kept-timelines.spec.ts",
  "test/results/random-sweeps.spec.ts",
  "test/runner/consult.spec.ts",
  "test/scenarios/jobs/*.spec.ts",
  "test/scenarios/rules/{agent-jobs,campaigns,claim,clean-results,other-bots-failures,pools-and-budgets}.spec.ts",
  "test/simulation/simulation.spec.ts",
  "test/write-up/rates.spec.ts",
];

const UPGRADE = "test/compatibility/upgrade/*.spec.ts";

/** Each folder of `test` here needs more than Node, git and python3, and is a project with an npm script. */
const WITH_TOOLS = [
  "agents",
  "browser",
  "contract",
  "corpus",
  "launchers",
  "package",
  "real-runner",
  "replicas",
  "slurm",
  "stores",
  "study",
  "workflow",
];

function project(name: string, options: TestUserConfig): { test: TestUserConfig } {
  return {
    test: {
      name,
      testTimeout: 180_000,
      hookTimeout: 90_000,
      globalSetup: ["test/support/global-setup.ts"],
      setupFiles: ["test/support/loopback-only.ts"],
      ...options,
      // Tests start thousands of processes that reach only loopback, and each would load the certificates.
      env: { ...(name !== "package" && { NODE_EXTRA_CA_CERTS: "" }), ...options.env },
    },
  };
}

/** A project that needs only Node, git and Python's standard library. */
function selfContained(name: string, options: TestUserConfig): { test: TestUserConfig } {
  return project(name, {
    // Loading the source takes longer than most files' tests, so a worker does it once.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    setupFiles: ["test/support/loopback-only.ts", "test/support/bare-python.ts"],
    ...options,
  });
}

export default defineConfig({
  test: {
    maxWorkers: "100%",
    coverage: {
      include: ["src/**/*.ts"],
      exclude: ["**/*.spec.ts"],
      reporter: ["text-summary", "html", "json-summary"],
      reportOnFailure: true,
    },
    projects: [
      selfContained("fast", {
        include: ["src/**/*.spec.ts", "test/**/*.spec.ts"],
        exclude: [...JOBS, UPGRADE, ...WITH_TOOLS.map((name) => `test/${name}/**`)],
      }),
      selfContained("jobs", { include: JOBS }),
      selfContained("upgrade", { include: [UPGRADE] }),
      selfContained("actions-host", {
        // A job does the same under either host, so only those whose ends the engine must hear are run again.
        include: ["test/scenarios/rules/*.spec.ts", "test/scenarios/jobs/job.spec.ts"],
        // What a webhook costs the App has no meaning where there are none.
        exclude: ["test/scenarios/rules/api-cost.spec.ts"],
        env: { EPM_TEST_HOST: "actions" },
      }),
      ...WITH_TOOLS.map((name) => project(name, { include: [`test/${name}/*.spec.ts`] })),
    ],
  },
});
