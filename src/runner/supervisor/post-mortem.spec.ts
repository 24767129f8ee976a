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

/** As huggingface_hub 2.8 logs it. The two causes were never raised, and have no traceback. */
function failedDownload(status) {
  return [
    `httpx2.HTTPStatusError: Client error '${status}' for url 'http://hub/lab/m/resolve/main/config.json'\nFor more information check: http://docs`,
    `huggingface_hub.errors.HfHubHTTPError: ${status} for url: http://hub/lab/m/resolve/main/config.json.`,
    traceback(
      "huggingface_hub.errors.LocalEntryNotFoundError: An error happened while trying to locate the file",
    ).trim(),
    traceback("OSError: We couldn't connect to 'http://hub' to load the files"),
  ].join("\n\nThe above exception was the direct cause of the following exception:\n\n");
}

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
  [
    "a hub's rate limit",
    traceback(
      "huggingface_hub.errors.HfHubHTTPError: 429 Too Many Requests for url: https://huggingface.co/api",
    ),
    "infra",
  ],
  [
    "a hub's outage",
    traceback("requests.exceptions.HTTPError: 503 Server Error: Service Unavailable"),
    "infra",
  ],
  ["a download that the Hub limits", failedDownload("429 Too Many Requests"), "infra"],
  ["a download of what the Hub lacks", failedDownload("404 Not Found"), "code"],
  [
    "a bug after a download that was tried again",
    `${failedDownload("429 Too Many Requests")}${traceback("KeyError: 'a'")}`,
    "code",
  ],
  [
    "Xet's outage",
    traceback(
      "ConnectionError: Server error: Request error: HTTP status server error (500 Internal Server Error)",
    ),
    "infra",
  ],
  ["a hub's 404", traceback("requests.exceptions.HTTPError: 404 Client Error: Not Found"), "code"],
  [
    "a number that looks like a status",
    traceback("IndexError: index 429 is out of bounds for size 503"),
    "code",
  ],
  [
    "cuBLAS without memory",
    traceback("RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    "infra",
  ],
  [
    "an old driver",
    traceback("RuntimeError: The NVIDIA driver on your system is too old (found version 12040)."),
    "infra",
  ],
  [
    "NCCL's watchdog, which leaves no traceback",
    `[rank1]:[E ProcessGroupNCCL.cpp:616] [Rank 1] Watchdog caught collective operation timeout\n${"frame #0: c10::Error\n".repeat(20)}E0101 00:00:00.1 7 torch/distributed/elastic/multiprocessing/api.py:869] failed (exitcode: -6) local_rank: 1\n${LAUNCHER}${"-\n".repeat(50)}`,
    "infra",
  ],
  [
    "vLLM without memory at its start",
    traceback(
      "ValueError: No available memory for the cache blocks.",
      "(EngineCore_DP0 pid=7) ERROR 01-01 00:00:00 [core.py:708] ",
    ) + traceback("RuntimeError: Engine core initialization failed. See root cause above."),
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
