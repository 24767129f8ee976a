import { execFileSync } from "node:child_process";

/** The GPU that these checks use, by nvidia-smi's index or UUID. */
export const CARD = process.env.CUDA_VISIBLE_DEVICES?.split(",")[0] || "0";

export function ask(field) {
  const args = [`--id=${CARD}`, `--query-gpu=${field}`, "--format=csv,noheader,nounits"];
  return execFileSync("nvidia-smi", args, { encoding: "utf8", stdio: "pipe" }).trim();
}

export function usedMebibytes() {
  return Number(ask("memory.used"));
}

export function setup() {
  try {
    if (usedMebibytes() > 100) throw new Error(`GPU ${CARD} is in use.`);
    execFileSync("python3", ["-c", "import torch; torch.zeros(1).cuda()"], { stdio: "pipe" });
  } catch (error) {
    throw new Error(
      `These checks need an idle NVIDIA GPU, nvidia-smi, and a python3 whose torch sees it. ${error.message}`,
    );
  }
}
