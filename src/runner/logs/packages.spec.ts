import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { Packages } from "./packages.ts";

const INSTALL = `mkdir -p lib/tiny.dist-info; printf 'Name: tiny\\nVersion: 1.2\\n' > lib/tiny.dist-info/METADATA`;

/** A step's folder, whose `python3` runs `afterwards` once it has listed the packages. */
async function step(afterwards = "") {
  const cwd = mkdtempSync(join(tmpdir(), "epm-test-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const name of ["bin", "lib"]) mkdirSync(join(cwd, name));
  const script = `#!/bin/sh\necho >> asked\nPATH=\${PATH#*:} python3 "$@"\n${afterwards}`;
  writeFileSync(join(cwd, "bin/python3"), script, { mode: 0o755 });
  const env = { PATH: [join(cwd, "bin"), process.env.PATH].join(delimiter), PYTHONPATH: join(cwd, "lib") };
  // A change in the same millisecond would count as one during the listing.
  await sleep(5);
  const packages = new Packages();
  packages.askAhead(cwd, env);
  const listed = async () => (await packages.of(cwd, env)).packages;
  return { cwd, listed, asked: () => readFileSync(join(cwd, "asked")).length };
}

test("Python is asked once, ahead, and again only after an install or a new pin", async () => {
  const { cwd, listed, asked } = await step();
  expect(await listed()).not.toHaveProperty("tiny");
  expect(asked()).toBe(1);
  mkdirSync(join(cwd, "lib/tiny.dist-info"));
  writeFileSync(join(cwd, "lib/tiny.dist-info/METADATA"), "Name: tiny\nVersion: 1.2\n");
  expect([await listed(), await listed(), asked()]).toMatchObject([{ tiny: "1.2" }, { tiny: "1.2" }, 2]);
  writeFileSync(join(cwd, ".python-version"), "system");
  await listed();
  expect(asked()).toBe(3);
});

test("what a step installs while Python is being asked is not missed", async () => {
  const { listed } = await step(INSTALL);
  expect(await listed()).toMatchObject({ tiny: "1.2" });
});
