import { spawn } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, vi } from "vitest";
import { WRITE_RESULT } from "../support/texts.ts";
import { ask, usedMebibytes } from "./card.ts";
import { test } from "./lab.ts";

const CELL = join(import.meta.dirname, "cell.py");
/** Longer than torch takes to start, and shorter than the silent training below. */
const STALL_MINUTES = 0.2;

const cell = (lab, action) => `python3 ${CELL} ${lab.path("notes")} ${action}`;
const progressOf = (issue) => issue.markers("progress").at(-1)?.body ?? "";

test("the preflight counts the GPUs that the runner is given, also by UUID", async ({ lab }) => {
  vi.stubEnv("CUDA_VISIBLE_DEVICES", ask("uuid"));
  const issue = await lab.run({ gpus_per_cell: 2 });
  expect(issue.markers("preflight")[0].body).toContain("A cell needs 2 GPUs, and this runner has 1.");
});

test("a job waits for another's process, and is charged only while its cells hold the GPU", async ({
  lab,
  onTestFinished,
}) => {
  const other = spawn("python3", [CELL, lab.path("other"), "squat"]);
  onTestFinished(() => void other.kill());
  await vi.waitUntil(() => lab.lines("other").length > 0, 60_000);
  const clock = `echo $EPOCHREALTIME >> ${lab.path("times")}`;
  const issue = await lab.approve({
    cells: { seed: [1, 2] },
    steps: { train: `${clock}; ${cell(lab, "train 2")}; ${WRITE_RESULT}; ${clock}` },
  });
  await issue.until(() => progressOf(issue).includes("Others are using GPU"));
  await sleep(2_000);
  expect(lab.lines("times")).toEqual([]);
  const othersMebibytes = usedMebibytes();
  other.kill();
  expect([await issue.runsEnded(), issue.runs.length]).toEqual(["awaiting-promotion", 1]);
  expect(lab.lines("notes")).toEqual([ask("uuid"), ask("uuid")]);

  const [first, firstEnd, second, secondEnd] = lab.lines("times").map(Number);
  const held = firstEnd - first + (secondEnd - second);
  const charged = Number(issue.markers("results")[0].attributes.gpu_hours) * 3_600;
  console.log({ othersMebibytes, held, charged, betweenCells: second - firstEnd });
  expect(second).toBeGreaterThan(firstEnd);
  expect(Math.abs(charged - held)).toBeLessThan(1);
});

test("a cell that trains in silence is left alone, and one that only holds memory stalls", async ({
  lab,
}) => {
  const issue = await lab.approve({
    stall_minutes: STALL_MINUTES,
    steps: { train: cell(lab, "train 16"), hang: cell(lab, "idle") },
  });
  await issue.until(() => /\| (?:[5-9]\d|100)% \|/.test(progressOf(issue)));
  expect(await issue.runsEnded()).toBe("blocked");
  expect(issue.markers("failure")[0].body).toMatch(/step hang of .* stalled/i);
  expect(lab.lines("notes").at(-1)).toContain("holding");
});

test("running out of GPU memory is the machine's fault, and a new job tries again", async ({ lab }) => {
  const once = `[ -e ${lab.path("notes")} ] || ${cell(lab, "overflow")}`;
  const issue = await lab.run({ steps: { once, write: WRITE_RESULT } });
  const [failure] = issue.markers("failure");
  expect(failure.body).toContain("CUDA out of memory");
  expect([failure.attributes.failure_class, issue.status, issue.runs.length]).toEqual([
    "infra",
    "awaiting-promotion",
    2,
  ]);
});

test("a kernel's failed assertion is the code's fault", async ({ lab }) => {
  const issue = await lab.run({ steps: { index: cell(lab, "misindex") } });
  const [failure] = issue.markers("failure");
  expect(failure.body).toContain("device-side assert");
  expect([failure.attributes.failure_class, issue.status]).toEqual(["code", "implementing"]);
});

test("abort lets a step save from the GPU, frees all its memory, and retry resumes", async ({ lab }) => {
  const issue = await lab.approve({ steps: { train: cell(lab, "checkpoint"), write: WRITE_RESULT } });
  await issue.until(() => lab.lines("notes").length === 2);
  expect(usedMebibytes()).toBeGreaterThan(16_000);
  await issue.comment("abort");
  await issue.runsEnded();
  await vi.waitUntil(() => usedMebibytes() < 100, 5_000);
  await issue.comment("retry");
  expect([await issue.runsEnded(), lab.lines("notes").at(-1)]).toEqual(["awaiting-promotion", "[0, 1, 2]"]);
});
