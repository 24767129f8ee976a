import { readFileSync } from "node:fs";
import { load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { dispatchInputs } from "../engine/dispatch-inputs.ts";
import { runName } from "../protocol/names.ts";
import { WORKFLOWS } from "./workflow-table.ts";

const read = (file) => load(readFileSync(`.github/workflows/${file}`, "utf8"));
const action = load(readFileSync("action/action.yml", "utf8"));
const expression = (text) => text && `\${{ ${text} }}`;
const expressions = (map) =>
  map && Object.fromEntries(Object.entries(map).map(([key, text]) => [key, expression(text)]));

describe.each(Object.entries(WORKFLOWS))("%s", (file, jobs) => {
  const workflow = read(file);

  test("is the table that drives the embedded runner", () => {
    expect(Object.keys(workflow.jobs)).toEqual(Object.keys(jobs));
    for (const [name, job] of Object.entries(jobs)) {
      const [checkout, ...steps] = workflow.jobs[name].steps;
      expect(checkout.with["persist-credentials"]).toBe(false);
      expect([workflow.jobs[name].if, workflow.jobs[name].outputs]).toEqual([
        expression(job.if),
        expressions(job.outputs),
      ]);
      expect(workflow.jobs[name].permissions?.["id-token"]).toBe(job.hasIdentity && "write");
      if (job.machine) expect(workflow.jobs[name]["runs-on"]).toContain(` ${job.machine} ||`);
      expect(steps).toEqual(
        job.steps.map(({ phase, ...step }) => ({
          id: phase,
          if: expression(step.if),
          uses: "./.github/actions/epm",
          ...(phase === "hold" && { "timeout-minutes": 2, "continue-on-error": true }),
          with: { phase, ...expressions(step.with) },
          env: ["consult", "rent", "release", "reap"].includes(phase) ? expect.any(Object) : undefined,
        })),
      );
    }
  });

  test("takes what the engine sends, and names runs as the engine expects", () => {
    const inputs = dispatchInputs(
      { issue: 1 },
      file === "epm-reaper.yml"
        ? { id: "1-2-r1", reaps: true }
        : { id: "1-2-1", labels: [], timeoutMinutes: 420 },
      { login: "epm" },
      "actions",
    );
    const { discard: byHand, ...declared } = workflow.on.workflow_dispatch.inputs;
    expect(Object.keys(inputs)).toEqual(Object.keys(declared));
    expect(inputs.timeout_minutes).toBe(byHand ? undefined : "420");
    expect(workflow["run-name"]).toBe(runName(expression("inputs.job")));
  });
});

test("the agent's job can write nothing, its step has no token, and no other job has its keys", () => {
  const { agent, ...others } = read("epm-agent.yml").jobs;
  expect(agent.permissions).toEqual({ contents: "read", issues: "read" });
  expect(JSON.stringify(agent.steps.at(-1))).not.toMatch(/github\.token|GITHUB_TOKEN/);
  expect(JSON.stringify(others)).not.toContain("secrets.");
});

test("a rented machine's job is the owned one's, and never gets the provider's or the runner's secret", () => {
  const { env, jobs } = read("epm-pod.yml");
  const owned = read("epm-run.yml").jobs.run;
  expect([jobs.run.permissions, jobs.run.steps.slice(0, -1)]).toEqual([owned.permissions, owned.steps]);
  expect(JSON.stringify([env, jobs.run])).not.toMatch(/RUNPOD|EPM_RUNNER_TOKEN|EPM_PROVIDER/);
});

test("action.yml declares exactly the inputs in use, and no token by default", () => {
  const used = Object.values(WORKFLOWS)
    .flatMap((jobs) => Object.values(jobs))
    .flatMap(({ steps }) => steps.flatMap((step) => Object.keys(step.with)));
  expect(new Set(Object.keys(action.inputs))).toEqual(new Set(["phase", "board_token", "after", ...used]));
  expect(action.inputs.token.default).toBeUndefined();
});
