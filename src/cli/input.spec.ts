import { mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Readable } from "node:stream";
import { execa } from "execa";
import { afterAll, expect, test } from "vitest";
import { INPUT_LIMITS, readBytes } from "./input.ts";

const folder = mkdtempSync(join(tmpdir(), "epm-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** It takes no room on the disk. */
function fileOf(bytes) {
  const file = join(folder, String(bytes));
  writeFileSync(file, "");
  truncateSync(file, bytes);
  return file;
}

const epm = (args, options = {}) =>
  execa("node", [resolve("dist/cli.js"), ...args], { cwd: folder, reject: false, all: true, ...options });

test("a file at the limit is read, and one a byte longer is not", async () => {
  expect((await readBytes(fileOf(INPUT_LIMITS.text))).length).toBe(INPUT_LIMITS.text);
  await expect(readBytes(fileOf(INPUT_LIMITS.text + 1))).rejects.toThrow(/over 4 MB.*shorten it/);
});

test.each([
  ["parse", 4],
  ["validate", 4],
  ["post 1 plan --file", 4],
  ["replay", 100],
  ["dashboard", 100],
  ["verify", 100],
  ["check-result - --results", 100],
])("epm %s names a file of over %i MB, and refuses it", async (command, megabytes) => {
  const file = fileOf(megabytes * 1e6 + 1);
  const { exitCode, all } = await epm([...command.split(" "), file], { input: "" });
  expect(exitCode).not.toBe(0);
  expect(all).toMatch(new RegExp(`${file}:.* This is over ${megabytes} MB`));
});

test("standard input that never ends is refused", async () => {
  const input = new Readable({ read: () => void input.push("approve\n".repeat(8_000)) });
  const { exitCode, stderr } = await epm(["parse", "-"], { input });
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("epm: -: This is over 4 MB")]);
});
