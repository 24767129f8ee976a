import { expect, test } from "vitest";
import { parseConfig } from "../../config/parse-config.ts";
import { initialState } from "../../pipeline/state/state.ts";
import { describeRunNotice } from "./run-lines.ts";

test.each([
  [1, "", "hears that within a minute."],
  [25, "", "cannot hear"],
  [25, "app_url: https://epm.example.org", "hears that within a minute, if the App"],
  [25, "app_url: https://epm.example.org\nhost: actions", "cannot hear"],
])("a job of %d hours, with the config %j, %s", (hours, config, words) => {
  const state = { ...initialState(1), jobs: [{ claim: { at: 0 }, cancelledAt: null }] };
  const policy = { now: hours * 3_600_000, config: parseConfig(config).value };
  expect(describeRunNotice({ type: "extended", more: 1 }, { state, policy }, null)).toContain(words);
});
