import { expect, test } from "vitest";
import { parseConfig } from "../../config/parse-config.ts";
import { checkSpec } from "../../protocol/spec/check-spec.ts";
import { sbatchOptions } from "./allocation.ts";
import { limitsIn } from "./client.ts";

const configOf = (slurm) =>
  parseConfig(`runners:\n  cluster: { labels: [login], slurm: ${slurm} }\n  box: { labels: [gpu] }`);

test("a pool's keys become options of `sbatch`", () => {
  const { slurm } = configOf(
    "{ partition: gpu, account: lab, qos: high, gpu_type: h100, cpus_per_gpu: 12, mem_gb_per_gpu: 64, options: [--constraint=ib] }",
  ).value.runners.cluster;
  expect(sbatchOptions(slurm, { nodes: 2, gpus: 4, minutes: 90 }).join(" ")).toBe(
    "--constraint=ib --partition=gpu --account=lab --qos=high --nodes=2 --ntasks-per-node=1 --time=90 --gres=gpu:h100:4 --cpus-per-task=48 --mem=262144M --signal=B:USR1@0 --no-requeue --export=ALL",
  );
});

const SINFO = [
  "debug|30:00|(null)",
  "gpu*|2-00:00:00|gpu:a100:4(S:0-1),shard:32",
  "gpu*|2-00:00:00|gpu:h100:8(S:0,1)",
  "old|infinite|gpu:2",
  "mixed|12:00:00|gpu:2080:3,gpu:v100:1",
].join("\n");

test.each([
  [{}, 8, 2_880],
  [{ gpu_type: "a100" }, 4, 2_880],
  [{ partition: "debug" }, null, 30],
  [{ partition: "old" }, 2, null],
  [{ partition: "mixed", gpu_type: "2080" }, 3, 720],
  [{ partition: "old,mixed" }, 3, 720],
])("what `sinfo` says of %j", (config, gpusPerNode, minutes) => {
  expect(limitsIn(SINFO, config)).toEqual({ gpusPerNode, minutes });
});

test.each([
  ['{ max_time: "24:00" }', /12:00:00/],
  ["{ options: [--time=10] }", /max_time/],
  ['{ options: ["-C ib"] }', /long options/],
  ["{ partiton: gpu }", /`partition`/],
])("%s is refused", (slurm, fix) => {
  expect(configOf(slurm).problems).toMatchObject([{ line: 2, fix: expect.stringMatching(fix) }]);
});

test("only a Slurm pool takes `nodes_per_cell`", () => {
  const known = configOf("{}").value;
  const on = (runner) =>
    checkSpec(`---\ngpu_hours: 1\nsteps: { run: a }\nnodes_per_cell: 2\nrunner: ${runner}\n---`, { known });
  expect(on("cluster").ok).toBe(true);
  expect(on("box").problems).toMatchObject([
    { line: 4, message: expect.stringContaining("Only a Slurm pool") },
  ]);
});
