import { layOut, plainText } from "../text/markdown.ts";

const NUMBER = String.raw`(?:\d{1,3}(?:,\d{3}){1,2}|\d{1,7})(?:\.\d{1,6})?|\.\d{1,6}`;
const GPU = String.raw`(?:GPU|[ABHLV]\d{2,3}[SG]?(?:-\d{2,3}GB)?|MI\d{3}X?)`;
// A range needs no rule of its own: the figure beside the unit is its top.
const GPU_HOURS = new RegExp(
  String.raw`(?<![\w$.,]|\$[\d.]{1,6}[-–])(${NUMBER})(k)?\+?[ -]?${GPU}(?:[ -]GPU)?[ ·‑-]?(?:hours?|hrs?|h)\b`,
  "i",
);
const LABELLED_HOURS = new RegExp(
  String.raw`\b${GPU}[ _-]?(?:hours?|hrs?)\s?[:=|]\s?[~≈]?\s?(?:(?:${NUMBER})\s?(?:[-–—]|to)\s?)?(${NUMBER})(k)?(?![\d,])`,
  "i",
);
const NO_GPU = /\bno GPUs?\b|\bcompute:none\b/i;
const NAMED_GPU = new RegExp(String.raw`\d ?[×x] ?${GPU}\b`, "i");
const PLUS_MINUS = new RegExp(String.raw`(${NUMBER})(k)?\s?(?:±|\+/-)\s?$`);
const COST_LINE = /^[^a-z]{0,16}(?:[a-z]+ ){0,3}cost\b(?!-)/i;

/** The GPU-hours that a plan's prose states: its cost line, else its first such figure. */
export function statedGpuHours(plan: string): number | null {
  const lines = layOut(plan)
    .lines.filter((line) => line.kind !== "code" && line.kind !== "blank")
    .map((line) => plainText(line.text));
  // A cost line without a figure is usually a heading, with the figure below it.
  const costLines = lines.flatMap((line, index) =>
    COST_LINE.test(line)
      ? [line, ...(line.length > 30 || hoursIn([line]) !== null ? [] : [lines[index + 1] ?? ""])]
      : [],
  );
  return hoursIn(costLines) ?? hoursIn(lines);
}

function hoursIn(lines: readonly string[]): number | null {
  for (const line of lines) {
    const figure = GPU_HOURS.exec(line) ?? LABELLED_HOURS.exec(line);
    if (figure) return wholeFigure(line, figure);
  }
  // "No GPU for phase 1, then 40 hours on 8×H100" is not nothing.
  const isFree = (line: string): boolean => NO_GPU.test(line) && !NAMED_GPU.test(line);
  return lines.some(isFree) ? 0 : null;
}

function amount(figure: RegExpExecArray): number {
  return Number(figure[1]?.replaceAll(",", "")) * (figure[2] ? 1000 : 1);
}

/** The first figure may be only a margin, the bottom of a range, or one term of a total. */
function wholeFigure(line: string, figure: RegExpExecArray): number {
  const centre = PLUS_MINUS.exec(line.slice(Math.max(0, figure.index - 24), figure.index));
  if (centre) return amount(centre) + amount(figure);
  const rest = line.slice(figure.index + figure[0].length, figure.index + 300);
  const link = /^\s?(?:to|[-–—])\s?~?(?=\d)|^(?:[^.;=≈]|\.\d){0,120}[=≈]\s?~?(?=\d)/.exec(rest);
  const later = link && GPU_HOURS.exec(rest.slice(link[0].length, link[0].length + 40));
  return Math.max(amount(figure), later ? amount(later) : 0);
}

export type ComputeSize = "small" | "medium" | "large";

export function computeSize(gpuHours: number): ComputeSize {
  if (gpuHours < 5) return "small";
  return gpuHours <= 20 ? "medium" : "large";
}

/** The variants of a plan without a spec: two or more lines that start "Variant A" and state a cost. */
export function statedVariants(plan: string): { name: string; gpuHours: number }[] {
  if (!/variant/i.test(plan)) return [];
  const variants = new Map<string, number>();
  for (const line of layOut(plan).lines.filter(({ kind }) => kind !== "code")) {
    const text = plainText(line.text.replace(/^[>\s|*-]{1,12}/, ""));
    const name = /^variant ([a-z0-9]{1,2})\b/i.exec(text)?.[1]?.toLowerCase();
    const gpuHours = name && !variants.has(name) ? hoursIn([text]) : null;
    if (name && gpuHours !== null) variants.set(name, gpuHours);
  }
  return variants.size > 1 && variants.size <= 10
    ? [...variants].map(([name, gpuHours]) => ({ name, gpuHours }))
    : [];
}
