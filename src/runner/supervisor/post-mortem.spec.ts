import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeEach, expect, test, vi } from "vitest";
import { maskerFor } from "../process/secrets.ts";
import { classify, readLogEnd } from "./post-mortem.ts";

const folder = mkdtempSync(join(tmpdir(), "epm-log-"));
beforeEach(() => void vi.stubEnv("LAB_TOKEN", "hunter2-hunter2"));
afterAll(() => rmSync(folder, { recursive: true }));

function logEnd(text) {
  writeFileSync(join(folder, "log"), text);
  return readLogEnd(join(folder, "log"), 0, maskerFor({ secrets: [], otherSecrets: [] }));
}

const traceback = (error, rank = "") =>
  [
    "Traceback (most recent call last):",
    '  File "train.py", line 9, in step',
    "    loss = model(batch)",
    error,
  ]
    .map((line) => `${rank}${line}\n`)
    .join("");
const LAUNCHER = traceback("torch.distributed.elastic.multiprocessing.errors.ChildFailedError:");
const NCCL = "torch.distributed.DistBackendError: NCCL error in: ProcessGroupNCCL.cpp";

test.for([
  ["a GPU out of memory", traceback("torch.OutOfMemoryError: CUDA out of memory."), "infra"],
  ["a full disk", traceback("OSError: [Errno 28] No space left on device"), "infra"],
  ["a full disk, in a shell", "cp: error writing 'a': No space left on device\n", "infra"],
  ["NCCL", traceback(NCCL, "[rank0]: ") + LAUNCHER, "infra"],
  [
    "a fault wrapped in another error",
    `${traceback("MemoryError")}\nThe above exception was the direct cause of the following exception:\n\n${traceback("RuntimeError: loading failed")}`,
    "infra",
  ],
  ["a bug", traceback("KeyError: 'rate'"), "code"],
  [
    "a bug after a fault that was handled",
    `CUDA out of memory, halving the batch\n${traceback("KeyError: 'rate'")}`,
    "code",
  ],
  [
    "one worker's bug, and the others' NCCL errors",
    traceback("IndexError", "[rank1]: ") + traceback(NCCL, "[rank0]: ") + LAUNCHER,
    "code",
  ],
])("%s", ([, log, expected]) => {
  expect(classify({ exitCode: 1, signal: null }, logEnd(log))).toBe(expected);
});

test("a secret is masked even where its line is cut", () => {
  const { log } = logEnd(`${"x".repeat(395)}hunter2-hunter2${"y".repeat(900)}\n10%\r100%\n`);
  expect(log).not.toContain("hunt");
  expect(log.split("\n")[1]).toBe("100%");
});
