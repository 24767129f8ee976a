import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, expect, test } from "vitest";
import { draft } from "./draft.ts";

const folder = mkdtempSync(join(tmpdir(), "epm-check-"));
afterAll(() => rmSync(folder, { recursive: true }));

function run(body, results, ...flags) {
  const path = join(folder, results === null ? "absent.json" : "results.json");
  if (results !== null) writeFileSync(path, results);
  const args = ["dist/cli.js", "check-result", ...flags, "-", "--results", path];
  return execa("node", args, { input: draft(body), reject: false });
}

test("a passing write-up gives JSON, though Python wrote NaN in the results", async () => {
  const { stdout, exitCode } = await run(
    "Accuracy is 50%.",
    '{"accuracy": 0.5, "a": NaN, "b": -Infinity}',
    "--json",
  );
  const numbers = [{ line: 11, text: "50%", status: "confirmed", source: "accuracy" }];
  expect([exitCode, JSON.parse(stdout)]).toEqual([0, { verdict: "PASS", findings: [], waived: [], numbers }]);
});

test("a failing write-up exits with 1 and is readable", async () => {
  const { stdout, exitCode } = await run("Accuracy is 60%.", '{"accuracy": 0.5}');
  expect([exitCode, stdout]).toEqual([
    1,
    expect.stringMatching(
      /^-:11: number-unsupported: `60%`.*\nNumbers: 0 confirmed, 0 unconfirmed, 1 contradicted\.\nFAIL$/,
    ),
  ]);
});

test.each([
  [null, "There is no such file."],
  ["{", "The JSON is cut short."],
])("unreadable results (%s) exit with 2", async (results, message) => {
  expect(await run("", results)).toMatchObject({
    exitCode: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("--fill prints the text with its references filled in, and fails on one that selects nothing", async () => {
  const rows =
    '[{"method": "adam", "acc": 0.91}, {"method": "adam", "acc": 0.93}, {"method": "sgd", "acc": 0.5}]';
  const { stdout, stderr, exitCode } = await run(
    "Adam has {{ acc method=adam }}, {{ acc method=sdg }}.",
    rows,
    "--fill",
  );
  expect(stdout).toContain("Adam has <!--{{ acc method=adam }}-->0.920<!--/-->, {{ acc method=sdg }}.");
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/reference-unknown.*Nearest: `method=sgd`/)]);
});
