import { Pruner, type Report } from "../../protocol/search/pruning.ts";
import { keepOf } from "../../protocol/search/search-plan.ts";
import { questionOf } from "../../protocol/spec/question.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import type { PlannedCell, Stage } from "../../protocol/spec/stages.ts";
import { matchingArms } from "../../protocol/statistics/baselines.ts";
import { digest } from "../../protocol/text/digest.ts";
import { codeOf } from "../reuse/step-keys.ts";
import { amendAttempt, lastAttempt } from "../supervisor/attempts.ts";
import type { CellProcess } from "../supervisor/cell-process.ts";
import type { LocalCell } from "../supervisor/local-cells.ts";
import { LiveCurve } from "./live-curve.ts";
import type { JudgedCurve, Verdict } from "./verdicts.ts";

const LOOK = 100;
const STORED_POINTS = 200;
const MOST_RIVALS = 50;

/** Holds one stage's cells on this machine to its `prune`. */
export class StagePruning {
  /** The cells that ran to their end and never reported the metric. */
  readonly silent: string[] = [];
  private readonly pruner: Pruner;
  private readonly rule: string;
  private readonly ids: ReadonlySet<string>;
  private readonly baselines: ReadonlySet<number>;
  /** Those that have reported, and were not pruned. */
  private readonly rivals = new Set<string>();

  /** `all` has the other machines' cells too, and `own` counts this one's. */
  constructor(
    spec: RunSpec,
    private readonly stage: Stage,
    private readonly prune: NonNullable<Stage["prune"]>,
    all: readonly PlannedCell[],
    own: number,
  ) {
    const keep = keepOf(spec, stage);
    this.pruner = new Pruner({ goal: prune.goal, keep, cells: own, after: prune.after });
    this.rule = digest([prune.metric, prune.goal, keep, prune.after ?? 0]).slice(0, 12);
    this.ids = new Set(all.map(idOf));
    this.baselines = new Set(baselinesAmong(spec, stage, all).map(({ index }) => index));
  }

  /** Whether an earlier job's verdict is one that this job would stand by. A fix may cure a NaN. */
  upholds(cell: LocalCell, { rule, rivals, value, key }: Verdict): boolean {
    if (rule !== this.rule) return false;
    if (typeof value !== "number") return key === cell.toDo?.steps.at(-1)?.key;
    return !this.baselines.has(cell.index) && rivals.every((id) => this.ids.has(id));
  }

  remember(cell: PlannedCell, curve: JudgedCurve | undefined, ended: "finished" | "pruned"): void {
    if (curve?.metric !== this.prune.metric) return;
    const reports = curve.points.map(([step, value]) => ({ step, value }));
    this.pruner.remember(idOf(cell), reports, ended, curve.total);
    if (ended === "finished") this.rivals.add(idOf(cell));
  }

  /** Call it before the cell's first step starts, and give it the process then. */
  follow(cell: LocalCell): (task: CellProcess, ended: Promise<{ how: string }>) => Promise<Verdict | null> {
    const curve = new LiveCurve(this.prune.metric, cell.output, this.stage.metrics);
    const id = idOf(cell);
    return async (task, ended) => {
      let last: Report | undefined;
      let verdict: Verdict | null = null;
      let reportingStep: string | null = null;
      const total = (): number | undefined => task.progress.shown.total ?? undefined;
      const prune = ({ step, value }: Report): Verdict => {
        this.rivals.delete(id);
        this.pruner.end(id, "pruned");
        return {
          ...{ metric: this.prune.metric, step, value: Number.isFinite(value) ? value : String(value) },
          ...{
            total: total(),
            rule: this.rule,
            key: cell.toDo?.steps.at(-1)?.key ?? "",
            code: codeOf(cell.toDo),
            seconds: task.seconds,
            gpuSeconds: 0,
          },
          rivals: [...this.rivals].slice(-MOST_RIVALS),
        };
      };
      /** True if the newest report is reason to stop. */
      const look = (): boolean => {
        task.look();
        const fresh = readSafely(curve);
        const answers = fresh.map((report) => this.pruner.report(id, report, total()));
        last = fresh.at(-1) ?? last;
        if (fresh.length > 0) this.rivals.add(id);
        return (
          answers.at(-1) === "not-finite" || (answers.includes("hopeless") && !this.baselines.has(cell.index))
        );
      };
      const timer = setInterval(() => {
        // Once its training is over, a cell has nothing more to save.
        if (verdict || task.isStopping || task.step === null || (reportingStep ?? task.step) !== task.step)
          return;
        const isOver = look();
        if (last) reportingStep = task.step;
        if (!isOver || !last) return;
        verdict = prune(last);
        task.stop("pruned");
      }, LOOK);
      const { how } = await ended.finally(() => clearInterval(timer));
      if (!verdict) look();
      // Many scripts raise an error on a NaN, and the outcome must not rest on who was quicker.
      if (!verdict && how === "failed" && last && !Number.isFinite(last.value)) verdict = prune(last);
      if (!verdict) this.pruner.end(id, how === "done" ? "finished" : "failed");
      if (!verdict && how !== "done") this.rivals.delete(id);
      this.store(cell, curve.reports, total());
      if (how === "done" && !last && !lastAttempt(cell)?.curve) this.silent.push(cell.title);
      return verdict && { ...verdict, gpuSeconds: task.gpuSeconds };
    };
  }

  /** A cell that resumes keeps the points from before its checkpoint. */
  private store(cell: LocalCell, reports: readonly Report[], total: number | undefined): void {
    const [first] = reports;
    if (!first) return;
    const { metric } = this.prune;
    const earlier = lastAttempt(cell)?.curve;
    const all = [
      ...(earlier?.metric === metric ? earlier.points.filter(([step]) => step < first.step) : []),
      ...reports.map(({ step, value }): [number, number] => [step, value]),
    ];
    const stride = Math.ceil(all.length / STORED_POINTS);
    const points = all.filter((_, at) => (all.length - 1 - at) % stride === 0);
    amendAttempt(cell, { curve: { metric, total, points } });
  }
}

/** A step may move or replace a file while it is read. The next look sees it whole. */
function readSafely(curve: LiveCurve): Report[] {
  try {
    return curve.read();
  } catch {
    return [];
  }
}

function idOf({ parameters }: PlannedCell): string {
  return digest(Object.entries(parameters).sort()).slice(0, 10);
}

/** The question needs its baseline, however badly that does. */
function baselinesAmong(spec: RunSpec, stage: Stage, cells: readonly PlannedCell[]): PlannedCell[] {
  const { baseline, baselineIssue, baselineStage, stage: compared } = questionOf(spec) ?? {};
  if (!baseline || baselineIssue !== null || (baselineStage ?? compared) !== stage.name) return [];
  const placed = cells.map((cell) => ({ ...cell, parameters: { stage: stage.name, ...cell.parameters } }));
  return matchingArms(placed, baseline);
}
