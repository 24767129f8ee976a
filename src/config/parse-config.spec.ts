import { expect, test } from "vitest";
import { DEFAULT_CONFIG, parseConfig } from "./parse-config.ts";
import { modeOf, reviewersOf } from "./roles.ts";

test.each([null, "", "# nothing yet\n", "---\n", "\uFEFFroles:\r\n  # gate: manual\r\n"])(
  "%j means the defaults",
  (text) => {
    expect(parseConfig(text)).toEqual({ ok: true, value: DEFAULT_CONFIG });
  },
);

test("setting one key keeps its neighbours' defaults", () => {
  const { caps, roles } = parseConfig(
    'caps: { plan: "4" }\nroles: { code-review-codex: manual, clarify: off }',
  ).value;
  expect(caps).toEqual({ plan: 4, "code-review": 3, tests: 3, interpretation: 5, "final-review": 5 });
  expect(["clarify", "plan", "gate"].map((role) => modeOf(roles, role))).toEqual(["off", "builtin", "off"]);
  expect(reviewersOf(roles, "code-review")).toEqual(["code-review", "code-review-codex"]);
});

test.each([
  ["roles:\n  gaet: manual", /Did you mean|Use `gate`/],
  ["roles:\n  gate: builtin", /no built-in/],
  ["roles:\n  code-review: gemini", /define it under `agents`/],
  ["caps:\n  plan: 0", /1 to 20/],
  ["stores:\n  disk: { directory: here }", /absolute path/],
  ["runners:\n  a: { labels: [x], secrets: [GITHUB_TOKEN] }", /never passed/],
  ["\nboard: { project: 1 }", /board's URL/],
  ["board:\n  { project: orgs/lab/projects/1, columns: { runing: Busy } }", /Did you mean `running`/],
  ["\napp_url: http://epm.example.org", /https/],
])("%j is refused at line 2", (text, advice) => {
  const [problem] = parseConfig(text).problems;
  expect(problem.line).toBe(2);
  expect(`${problem.message} ${problem.fix}`).toMatch(advice);
});

test("a config that was pasted with its fence is told so", () => {
  expect(parseConfig("```yaml\ncaps: { plan: 2 }\n```").problems[0].fix).toContain("backticks");
});
