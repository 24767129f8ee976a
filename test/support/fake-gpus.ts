import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const SCRIPT = `#!/bin/sh
[ "$2" = --format=csv,noheader,nounits ] || exit 2
case "$1" in
  --query-gpu=index,uuid,memory.used,utilization.gpu) cat "$0.gpus" ;;
  --query-gpu=index,utilization.memory) cat "$0.traffic" ;;
  --query-gpu=index,name) sed "s/,.*/, NVIDIA H100 80GB HBM3/" "$0.gpus" ;;
  --query-gpu=index,driver_version) sed "s/,.*/, 570.86.15/" "$0.gpus" ;;
  --query-compute-apps=gpu_uuid,pid) cat "$0.processes" ;;
  *) exit 2 ;;
esac
`;

/** Writes a fake `nvidia-smi` into `folder`. Returns the variables that find it, and how to change what it says. */
export function fakeGpus(folder, gpus) {
  const program = join(folder, "bin", "nvidia-smi");
  mkdirSync(join(folder, "bin"), { recursive: true });
  writeFileSync(program, SCRIPT, { mode: 0o755 });
  const write = (name, lines) => {
    writeFileSync(`${program}.new`, lines.join(""));
    renameSync(`${program}.new`, `${program}.${name}`);
  };
  const set = (all) => {
    write(
      "gpus",
      all.map(({ memory = 4, use = 0 }, index) => `${index}, GPU-${index}abc, ${memory}, ${use}\n`),
    );
    write(
      "traffic",
      all.map(({ use = 0, traffic = use }, index) => `${index}, ${traffic}\n`),
    );
    write(
      "processes",
      all.map(({ pid }, index) => (pid ? `GPU-${index}abc, ${pid}\n` : "")),
    );
  };
  set(gpus);
  const env = {
    PATH: `${join(folder, "bin")}:${process.env.PATH}`,
    EPM_LOCK_DIR: join(folder, "locks"),
    CUDA_VISIBLE_DEVICES: undefined,
  };
  return { env, set };
}
