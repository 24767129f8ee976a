import { execa } from "execa";
import { expect, test } from "vitest";

const epm = (args, input) => execa("node", ["dist/cli.js", ...args], { input, reject: false });
const HISTORY = JSON.stringify({
  number: 7,
  title: "T",
  comments: [{ author: null, body: "<!-- epm:launch v1 -->" }],
});

test("parse prints a line a file, and goes on after one that is missing", async () => {
  const { stdout, stderr, exitCode } = await epm(
    ["parse", "--json", "absent.md", "-"],
    "<!-- epm:plan v2b -->\nCost: 3-4 GPU-hours",
  );
  const markers = [{ kind: "plan", version: "2b", verdict: null, gpuHours: 4, failureClass: null }];
  expect(JSON.parse(stdout)).toEqual({ file: "-", markers, commands: [] });
  expect([exitCode, stderr]).toEqual([1, "epm: absent.md: There is no such file."]);
});

test("parse is readable without --json", async () => {
  expect((await epm(["parse", "-"], "Approved!\n/review fail no seed")).stdout).toBe(
    "-\n  command approve\n  command review fail no seed",
  );
});

test("replay reads an export as PowerShell saves it, with or without --json", async () => {
  const saved = Buffer.from(`\uFEFF${HISTORY}`, "utf16le");
  expect(JSON.parse((await epm(["replay", "--json", "-"], saved)).stdout)).toMatchObject({
    issue: 7,
    steps: [{ comment: 1, status: "running" }],
  });
  expect((await epm(["replay", "-"], saved)).stdout).toMatch(/launch +→ running\n +! no-approval/);
});

test.each(["{", '{"number": 7}', "[]"])("replay of %s says how to export", async (input) => {
  expect(await epm(["replay", "-"], input)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("gh issue view"),
  });
});
