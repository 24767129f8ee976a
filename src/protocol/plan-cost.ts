import { layOut, plainText } from "./markdown.ts";

const NUMBER = String.raw`(?:\d{1,3}(?:,\d{3}){1,2}|\d{1,7})(?:\.\d{1,6})?`;
const GPU = String.raw`(?:GPU|[ABHLV]\d{2,3}S?|MI\d{3}X?)`;
// A range needs no rule of its own: the figure beside the unit is its top.
const GPU_HOURS = new RegExp(
  String.raw`(?<![\w$.,])(${NUMBER})(k)?\+?[ -]?${GPU}(?:[ -]GPU)?[ ·‑-]?(?:hours?|hrs?|h)\b`,
  "i",
);
const LABELLED_HOURS = new RegExp(
  String.raw`\b${GPU}[ _-]?(?:hours?|hrs?)\s?[:=]\s?[~≈]?(?:${NUMBER}\s?(?:[-–—]|to)\s?)?(${NUMBER})(k)?(?![\d,])`,
  "i",
);
const NO_GPU = /\bno GPUs?\b|\bcompute:none\b/i;
const COST_LINE = /^[>\s-]*(?:\w+ )?cost\b/i;

/** The GPU-hours that a plan's prose states: its cost line, else its first such figure. */
export function statedGpuHours(plan: string): number | null {
  const lines = layOut(plan)
    .lines.filter((line) => line.kind !== "code" && line.kind !== "blank")
    .map((line) => plainText(line.text));
  // A cost line without a figure is usually a heading, with the figure below it.
  const costLines = lines.flatMap((line, index) =>
    COST_LINE.test(line) ? [line, ...(/\d/.test(line) ? [] : [lines[index + 1] ?? ""])] : [],
  );
  return hoursIn(costLines) ?? hoursIn(lines);
}

function hoursIn(lines: readonly string[]): number | null {
  for (const line of lines) {
    const figure = GPU_HOURS.exec(line) ?? LABELLED_HOURS.exec(line);
    if (figure) return Number(figure[1]?.replaceAll(",", "")) * (figure[2] ? 1000 : 1);
  }
  return lines.some((line) => NO_GPU.test(line)) ? 0 : null;
}

export type ComputeSize = "small" | "medium" | "large";

export function computeSize(gpuHours: number): ComputeSize {
  if (gpuHours < 5) return "small";
  return gpuHours <= 20 ? "medium" : "large";
}
