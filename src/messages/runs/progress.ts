import { type Extension, extensionOf, OVERRUN } from "../../pipeline/runs/budget.ts";
import type { Job } from "../../pipeline/state/state.ts";
import type { MarkerDraft } from "../../protocol/comments/markers.ts";
import { hideProgress } from "../../protocol/runs/hidden-progress.ts";
import type { CellProgress, Phase, Progress } from "../../protocol/runs/progress.ts";
import { code, fence } from "../text/escape.ts";
import {
  bytes,
  count,
  duration,
  hours,
  type Links,
  moment,
  paragraphs,
  someNames,
  table,
} from "../text/format.ts";
import type { RunIdentity } from "./job-reports.ts";

const BAR_WIDTH = 20;
const SPARKS = "▁▂▃▄▅▆▇█";
const SPARK_WIDTH = 16;

const DOINGS: Readonly<Record<Phase, string>> = {
  checking: "checking the machine and the inputs",
  fetching: "fetching inputs and earlier outputs",
  setup: "running the setup",
  waiting: "waiting for free GPUs",
  running: "running",
  uploading: "uploading and verifying",
  stopping: "stopping, with time to checkpoint",
  ended: "ended",
};

/** What the last edit says that a job's own token allows. */
const ENDINGS = {
  silent:
    "**This comment is no longer updated:** a job's token lasts 24 hours. The job goes on within its budget, and reports when it ends.",
  continued: "**This goes on in a comment of the App's, below:** a job's token lasts 24 hours.",
};
export type Ending = keyof typeof ENDINGS;

export function progressMarker(
  progress: Progress,
  job: Job,
  identity: RunIdentity,
  links: Links,
  ending?: Ending,
): MarkerDraft {
  const { phase, stage, cells, busyGpus, uploads, fullDisks, stoppedOn, queued = [] } = progress;
  const [first] = phase === "waiting" ? queued : [];
  const where = [
    stage && `stage ${code(stage)}`,
    job.machines > 1 && `machine ${job.machine + 1} of ${job.machines}`,
  ];
  return {
    kind: "progress",
    // What the engine goes by if the job never reports.
    attributes: {
      ...identity,
      gpu_hours: progress.jobHours.toFixed(6),
      ...(first && { slurm_job: first.id, slurm_reason: /^\w*/.exec(first.reason)?.[0] || "None" }),
      ...(stoppedOn && { stopping: "true", host: stoppedOn.name }),
      ...(stoppedOn?.label && { host_label: stoppedOn.label }),
    },
    body: paragraphs(
      `## Progress: ${[first ? "waiting in Slurm's queue" : DOINGS[phase], ...where].filter(Boolean).join(", ")}`,
      progress.total > 0 && barLine(progress),
      failedLine(progress),
      budgetLine(progress, job),
      uploads.faulty > 0 &&
        `**${count(uploads.faulty, "cell")} lacked a declared file, or could not be uploaded.** The job's report will say which.`,
      busyGpus.length > 0 &&
        (phase === "waiting" || phase === "running") &&
        `Others are using GPU ${busyGpus.join(", ")}, so cells wait. That costs no hours and no retry.`,
      ...queued.map(
        ({ id, reason }) =>
          `The Slurm job ${id} is in the queue${reason && reason !== "None" ? `, for the reason ${code(reason)}` : ""}. That costs no hours and no retry.`,
      ),
      ...fullDisks.map(
        ({ path, freeBytes }) =>
          `**The disk of ${code(path)} is nearly full:** ${bytes(freeBytes)} are free.`,
      ),
      cells.length > 0 && table(["Cell", "GPU", "GPU use", "Step", "Loss"], cells.map(cellRow)),
      lossChart(cells),
      uploads.bytesPerSecond !== null &&
        `Uploads go at ${bytes(uploads.bytesPerSecond)}/s${uploads.waiting > 0 ? `, with ${count(uploads.waiting, "cell")} in line` : ""}.`,
      ending && ENDINGS[ending],
      `<sub>As of ${moment(progress.at)}, in ${links.run(identity.run)}.</sub>`,
      hideProgress(progress),
    ),
  };
}

function barLine({ fraction, done, pruned = 0, failed, total, secondsLeft }: Progress): string {
  const filled = Math.floor(fraction * BAR_WIDTH);
  return [
    `\`${"█".repeat(filled)}${"░".repeat(BAR_WIDTH - filled)}\` ${Math.floor(fraction * 100)}%`,
    `${done.toLocaleString("en-US")} of ${count(total, "cell")} done${pruned > 0 ? `, ${pruned.toLocaleString("en-US")} of them pruned` : ""}`,
    failed > 0 && `**${failed.toLocaleString("en-US")} failed**`,
    secondsLeft !== null && `ETA ${duration(secondsLeft)}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function failedLine({ failed, failedCells = [] }: Progress): string | null {
  return failedCells.length > 0 ? `**Failed:** ${someNames(failedCells, { total: failed })}.` : null;
}

function budgetLine({ budget: { used, approved, forecast }, stage }: Progress, job: Job): string {
  const others = job.machines > 1 ? ", without the machines that run beside this one" : "";
  const line = `**GPU-hours:** ${hours(used)} used of ${hours(approved)} approved${others}.`;
  if (forecast === null) return line;
  const outlook = `Forecast${stage ? " to the end of this stage" : ""}: ${hours(forecast)}`;
  return forecast > approved
    ? `${line} **${outlook}, which is over budget.** The run stops at ${hours(approved * OVERRUN)}.`
    : `${line} ${outlook}.`;
}

function short(value: number): number {
  return Number(value.toPrecision(4));
}

function cellRow({ title, gpus, utilization, step, total, loss, curve }: CellProgress): string[] {
  const shownLoss =
    typeof loss === "number" ? `${short(loss)} ${sparkline(curve)}`.trim() : loss && `**${loss}**`;
  return [
    code(title, 100),
    gpus.length > 8 ? `${gpus.length} in all` : gpus.join(", ") || "none",
    utilization === null ? "—" : `${Math.round(utilization)}%`,
    step === null
      ? "—"
      : [step, ...(total ? [total] : [])].map((n) => n.toLocaleString("en-US")).join(" of "),
    shownLoss ?? "—",
  ];
}

function sparkline(curve: CellProgress["curve"]): string {
  if (curve.length < 2) return "";
  const width = Math.min(SPARK_WIDTH, curve.length);
  const losses = Array.from(
    { length: width },
    (_, at) => curve[Math.round((at * (curve.length - 1)) / (width - 1))]?.[1] ?? 0,
  );
  const [low, high] = [Math.min(...losses), Math.max(...losses)];
  return losses
    .map((loss) => SPARKS[Math.round(((loss - low) / (high - low || 1)) * (SPARKS.length - 1))])
    .join("");
}

/** Of the cell that is furthest along. Its name stays outside the chart, where it would be Mermaid source. */
function lossChart(cells: readonly CellProgress[]): string | null {
  const cell = cells.toSorted((a, b) => b.curve.length - a.curve.length)[0];
  const [first, last] = [cell?.curve[0]?.[0] ?? 0, cell?.curve.at(-1)?.[0] ?? 0];
  if (!cell || first === last) return null;
  // Mermaid reads no exponents.
  const plain = (value: number): string =>
    value.toLocaleString("en-US", { useGrouping: false, maximumSignificantDigits: 6 });
  const source = [
    "xychart-beta",
    `  x-axis "step" ${plain(first)} --> ${plain(last)}`,
    '  y-axis "loss"',
    `  line [${cell.curve.map(([, loss]) => plain(short(loss))).join(", ")}]`,
  ];
  return paragraphs(`The loss of ${code(cell.title, 100)}:`, fence(source.join("\n"), "mermaid"));
}

export function extendCommand({ verb, hours: more }: Extension): string {
  return `\`${verb} ${more}\``;
}

export function budgetWarning({ budget }: Progress, job: Job, identity: RunIdentity): MarkerDraft {
  const { used, approved } = budget;
  const forecast = budget.forecast ?? used;
  return {
    kind: "budget-warning",
    attributes: { ...identity, plan: job.planDigest.slice(0, 12), approved: String(approved) },
    body: paragraphs(
      "## Warning: the forecast is over budget",
      `At its present pace the run needs at least ${hours(forecast)} GPU-hours, and ${hours(approved)} are approved. It stops at ${hours(approved * OVERRUN)}.`,
      `A writer can comment ${extendCommand(extensionOf(approved, forecast - approved))} to cover that, \`/drop CELLS: reason\` to run less, or \`abort\`.`,
    ),
  };
}
