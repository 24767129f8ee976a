import { execFileSync } from "node:child_process";
import { closeSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { lockGpus } from "./gpu-locks.ts";

const GPUS = ["0", "1", "2"].map((index) => ({
  index,
  uuid: `GPU-${index}`,
  isOccupied: false,
  utilization: 0,
}));

test.for(["with", "without"])("a GPU has one holder at a time, on a machine %s flock", async (how) => {
  const folder = mkdtempSync(join(tmpdir(), "epm-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  vi.stubEnv("EPM_LOCK_DIR", folder);
  const first = await lockGpus(GPUS, 2);
  if (how === "without") {
    const python = execFileSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" });
    vi.stubEnv("EPM_PYTHON", python.trim());
    vi.stubEnv("PATH", folder);
  }
  const second = await lockGpus(GPUS, 2);
  closeSync(first.get("0"));
  const third = await lockGpus(GPUS, 3);
  for (const file of [first.get("1"), ...second.values(), ...third.values()]) closeSync(file);
  expect([first, second, third].map((locks) => [...locks.keys()])).toEqual([["0", "1"], ["2"], ["0"]]);
});
