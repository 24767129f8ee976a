import { readFileSync } from "node:fs";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { dispatchInputs } from "../engine/dispatch-inputs.ts";
import { runName } from "../protocol/names.ts";
import { WORKFLOW_JOBS } from "./workflow-table.ts";

const workflow = load(readFileSync(".github/workflows/epm-run.yml", "utf8"));
const action = load(readFileSync("action/action.yml", "utf8"));
const expression = (text) => text && `\${{ ${text} }}`;
const expressions = (map) =>
  map && Object.fromEntries(Object.entries(map).map(([key, text]) => [key, expression(text)]));

test("the workflow file is the table that drives the embedded runner", () => {
  expect(Object.keys(workflow.jobs)).toEqual(Object.keys(WORKFLOW_JOBS));
  for (const [name, job] of Object.entries(WORKFLOW_JOBS)) {
    const [checkout, ...steps] = workflow.jobs[name].steps;
    expect(checkout.with["persist-credentials"]).toBe(false);
    expect([workflow.jobs[name].if, workflow.jobs[name].outputs]).toEqual([
      expression(job.if),
      expressions(job.outputs),
    ]);
    expect(steps).toEqual(
      job.steps.map(({ phase, ...step }) => ({
        id: phase,
        if: expression(step.if),
        uses: "./.github/actions/epm",
        with: { phase, ...expressions(step.with) },
      })),
    );
  }
});

test("the workflow takes what the engine sends, and names runs as the engine expects", () => {
  const inputs = dispatchInputs(
    { issue: 1 },
    { id: "1-2-1", labels: [], timeoutMinutes: 420 },
    { login: "epm" },
  );
  expect(Object.keys(inputs)).toEqual(Object.keys(workflow.on.workflow_dispatch.inputs));
  expect(inputs.timeout_minutes).toBe("420");
  expect(workflow["run-name"]).toBe(runName(expression("inputs.job")));
});

test("action.yml declares exactly the inputs in use, and no token by default", () => {
  const used = Object.values(WORKFLOW_JOBS).flatMap(({ steps }) =>
    steps.flatMap((step) => Object.keys(step.with)),
  );
  expect(new Set(Object.keys(action.inputs))).toEqual(new Set(["phase", ...used]));
  expect(action.inputs.token.default).toBeUndefined();
});
