import { execa } from "execa";
import { environment } from "../../../src/app/settings.ts";
import { configSchema } from "../../../src/config/schema.ts";
import { campaignSchema } from "../../../src/protocol/campaigns/limits.ts";
import { runSpecSchema } from "../../../src/protocol/spec/run-spec.ts";
import { cellVariables, jobEnvironment } from "../../../src/runner/process/step-environment.ts";
import { actionFacts, cliFacts, protocolFacts, variableFacts } from "./declared.ts";
import { jsonFacts } from "./json-outputs.ts";
import { schemaFacts } from "./schemas.ts";
import { serverFacts } from "./servers.ts";

export const SNAPSHOT = "test/compatibility/surface.txt";

/** The public surface, read from the code as facts. They are worded so that an addition changes none. */
export async function currentSurface() {
  const facts = [
    ...cliFacts(),
    ...jsonFacts(),
    ...protocolFacts(),
    ...schemaFacts("config", configSchema),
    ...schemaFacts("spec", runSpecSchema),
    ...schemaFacts("campaign", campaignSchema),
    ...schemaFacts("server", environment),
    ...actionFacts(),
    ...variableFacts(),
    ...stepFacts(),
    ...(await serverFacts()),
    ...(await pythonFacts()),
  ];
  return [...new Set(facts)].sort();
}

export function surfaceText(facts) {
  return `${facts.join("\n")}\n`;
}

export function factsIn(text) {
  return text.trim().split(/\r?\n/);
}

/** What would stop a program that was written against `released`. To require less stops none. */
export function breaksOf(released, current) {
  const ownerOf = (fact) => /^(.+) requires \S+$/.exec(fact)?.[1];
  // A key that took only text, and now takes a map too, has no old map that could lack something.
  const gainedMap = (owner) =>
    current.includes(`${owner} takes object`) && !released.includes(`${owner} takes object`);
  const wasReleased = (owner) =>
    !gainedMap(owner) && released.some((fact) => `${fact} `.startsWith(`${owner} `));
  return [
    ...released
      .filter((fact) => !ownerOf(fact) && !current.includes(fact))
      .map((fact) => `no longer: ${fact}`),
    ...current
      .filter((fact) => ownerOf(fact) && wasReleased(ownerOf(fact)) && !released.includes(fact))
      .map((fact) => `newly: ${fact}`),
  ];
}

function stepFacts() {
  const job = { id: "1-1-1", commit: "" };
  const assignment = { repository: "lab/example", issue: 1, job, secrets: [], otherSecrets: [] };
  const cell = { parameters: { "a-parameter": "1" }, output: "" };
  const names = Object.keys({ ...jobEnvironment(assignment, ""), ...cellVariables(cell, []) });
  return names.filter((name) => name.startsWith("EPM_")).map((name) => `step sees ${name}`);
}

async function pythonFacts() {
  const options = { env: { PYTHONPATH: "action/python" }, lines: true };
  return (await execa("python3", ["-B", "test/compatibility/surface/python.py"], options)).stdout;
}
