import { expect, test } from "vitest";
import { fileIssue } from "../../../test/support/memory-issue.ts";

test.each([
  ["deepspeed --num_gpus 2 --master_port $MASTER_PORT train.py", ["ignores the cell's GPUs"]],
  ["deepspeed train.py", ["takes port 29500"]],
  ["accelerate launch train.py", ["can take the same port"]],
  ["accelerate launch --main_process_port $MASTER_PORT train.py --deepspeed ds.json", []],
  ["torchrun --nproc_per_node 2 train.py", []],
])("the plan for `%s`", (train, words) => {
  const { reply } = fileIssue({ spec: { steps: { train }, gpus_per_cell: 2, cells: { seed: [1, 2] } } });
  expect(reply.match(/\*\*Warning.*/g) ?? []).toEqual(words.map((some) => expect.stringContaining(some)));
});

test.each([
  ["deepspeed train.py", true],
  ["accelerate launch train.py", false],
])("with one GPU a cell, `%s` is warned of: %s", (train, isWarned) => {
  const { reply } = fileIssue({ spec: { steps: { train }, cells: { seed: [1, 2] } } });
  expect(reply.includes("**Warning")).toBe(isWarned);
});
