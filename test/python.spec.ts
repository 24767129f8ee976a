import { readdirSync } from "node:fs";
import { execa } from "execa";
import { expect, test } from "vitest";

const FILES = readdirSync("action/python/tests").filter((name) => /^test_.*\.py$/.test(name));

// From here, Python's tests run beside the others. `npm run test:python` runs them alone.
test.for(FILES)("the Python tests in %s pass", async (file) => {
  const { exitCode, all } = await execa("python3", ["-B", "-m", "unittest", `tests/${file}`], {
    cwd: "action/python",
    reject: false,
    all: true,
  });
  expect(exitCode, all).toBe(0);
  expect(all).toMatch(/^Ran [1-9]\d* tests? /m);
});
