import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { RECEIPT_PATH } from "../../../src/install/shipped-files.ts";
import { git } from "../../../src/local/git-folder.ts";
import { CONFIG_PATH } from "../../../src/protocol/names.ts";
import { missingFormats } from "../formats.ts";
import { HOSTS } from "../releases.ts";
import { readSamples, SAMPLES, unusedKeys } from "../samples.ts";
import { currentSurface, SNAPSHOT, surfaceText } from "../surface/surface.ts";
import { leaksIn } from "./leaks.ts";
import { writeJson, writeLocal } from "./write-local.ts";

/** Leaves `target` as it was unless all of it could be written. */
export async function writeRelease(target) {
  if (unusedKeys().length > 0) throw new Error(`Use these keys in ${SAMPLES}: ${unusedKeys().join(", ")}`);
  const surface = surfaceText(await currentSurface());
  process.env.NODE_OPTIONS = `--require ${JSON.stringify(join(import.meta.dirname, "plain-hostname.cjs"))}`;
  process.env.CUDA_VISIBLE_DEVICES = "none";
  const scratch = mkdtempSync(join(tmpdir(), "epm-release-"));
  const out = join(scratch, "out");
  try {
    cpSync(SAMPLES, join(out, "samples"), { recursive: true });
    writeJson(join(out, "samples/reads-as.json"), readSamples(SAMPLES));
    writeFileSync(join(out, "surface.txt"), surface);
    // Each must get to stop its jobs, even if another has failed.
    const parts = [writeReceipts(scratch, out), ...HOSTS.map((host) => writeLocal(host, join(out, host)))];
    await Promise.allSettled(parts);
    await Promise.all(parts);
    const faults = [...leaksIn(out), ...missingFormats(out).map((format) => `no story stored: ${format}`)];
    if (faults.length > 0) throw new Error(`Nothing was written, since\n${faults.join("\n")}`);
    rmSync(target, { recursive: true, force: true });
    cpSync(out, target, { recursive: true });
    writeFileSync(SNAPSHOT, surface);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function writeReceipts(folder, out) {
  const epm = (...args) => execa("node", [resolve("dist/cli.js"), ...args], { cwd: folder });
  await git(folder, "init", "--quiet", "-b", "main");
  writeJson(join(folder, "issue.json"), { number: 1, title: "An experiment", comments: [] });
  await epm("init", "--no-labels");
  await epm("dashboard", "issue.json", "--out", "site");
  cpSync(join(folder, RECEIPT_PATH), join(out, "init/installed.json"));
  cpSync(join(folder, CONFIG_PATH), join(out, "init/epm.yml"));
  cpSync(join(folder, "site/.epm-site.json"), join(out, "site/.epm-site.json"));
}
