import { expect, test } from "vitest";
import { parseConfig } from "./parse-config.ts";
import { isReserved, reservedSecrets } from "./reserved-variables.ts";

function verdictOn(config, name, recipient) {
  if (!parseConfig(config).ok) return "refused";
  return reservedSecrets("It", [name], recipient).length > 0 ? "reported" : "passed";
}

test.each([
  ["HF_TOKEN", "passed", "passed"],
  ["GITHUB_TOKEN", "refused", "refused"],
  ["GH_PAT", "refused", "refused"],
  ["INPUT_TOKEN", "reported", "refused"],
  ["RUNNER_KEY", "reported", "reported"],
  ["STATE_SECRET", "reported", "reported"],
  ["PRIVATE_KEY", "reported", "reported"],
  ["WEBHOOK_SECRET", "reported", "reported"],
  ["PRIVATE_KEY_2", "passed", "passed"],
  ["GIT_TOKEN", "passed", "reported"],
  ["GITLAB_TOKEN", "passed", "passed"],
  ["EPM_JUDGE_KEY", "passed", "reported"],
])("the secret %s is %s for a pool, and %s for an agent", (name, forPool, forAgent) => {
  expect(verdictOn(`runners: { a: { labels: [x], secrets: [${name}] } }`, name, "steps")).toBe(forPool);
  expect(verdictOn(`agents: { a: { command: x, secrets: [${name}] } }`, name, "agents")).toBe(forAgent);
});

test("the name that the fix offers is passed on, and so is the runner's tracking id", () => {
  const [{ fix }] = reservedSecrets("It", ["PRIVATE_KEY"], "agents");
  expect(fix).toContain("`MY_PRIVATE_KEY`");
  expect(["MY_PRIVATE_KEY", "RUNNER_TRACKING_ID"].filter((name) => isReserved(name, "agents"))).toEqual([]);
});
