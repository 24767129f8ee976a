import { Pruner, type Report } from "../../protocol/search/pruning.ts";
import { keepOf } from "../../protocol/search/search-plan.ts";
import { questionOf } from "../../protocol/spec/question.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import type { PlannedCell, Stage } from "../../protocol/spec/stages.ts";
import { matchingArms } from "../../protocol/statistics/baselines.ts";
import { digest } from "../../protocol/text/digest.ts";
import { codeOf, hasStep } from "../reuse/step-keys.ts";
import { amendAttempt, lastAttempt } from "../supervisor/attempts.ts";
import type { LocalCell } from "../supervisor/local-cells.ts";
import { CellJudge } from "./cell-judge.ts";
import { LiveCurve } from "./live-curve.ts";
import type { JudgedCurve, Verdict } from "./verdicts.ts";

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
  /** Those whose curves an earlier job saw to their end. */
  private readonly settled = new Set<number>();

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
    this.rule = digest([prune.metric, prune.goal, keep, prune.after ?? 0, stage.metrics.logs]).slice(0, 12);
    this.ids = new Set(all.map(idOf));
    this.baselines = new Set(baselinesAmong(spec, stage, all).map(({ index }) => index));
  }

  /** Whether an earlier job's verdict is one that this job would stand by. A fix may cure a NaN. */
  upholds(cell: LocalCell, { rule, rivals, value, key }: Verdict): boolean {
    if (rule !== this.rule) return false;
    if (typeof value !== "number") return hasStep(cell.toDo, key);
    return !this.baselines.has(cell.index) && rivals.every((id) => this.ids.has(id));
  }

  remember(cell: PlannedCell, curve: JudgedCurve | undefined, ended: "finished" | "pruned"): void {
    if (curve?.metric !== this.prune.metric) return;
    const reports = curve.points.map(([step, value]) => ({ step, value }));
    this.pruner.remember(idOf(cell), reports, ended, curve.total);
    if (ended === "finished") this.rivals.add(idOf(cell));
  }

  /** Takes in a cell whose reporting step is done, though a later one is not. */
  rememberSteps(cell: LocalCell): void {
    const { curve, done } = lastAttempt(cell) ?? {};
    if (!curve || !hasStep(done, curve.key) || !hasStep(cell.toDo, curve.key)) return;
    if (curve.metric === this.prune.metric) this.settled.add(cell.index);
    this.remember(cell, curve, "finished");
  }

  /** Call it before the cell's first step starts. */
  judgeOf(cell: LocalCell): CellJudge | null {
    if (this.settled.has(cell.index)) return null;
    const { metric } = this.prune;
    const curve = new LiveCurve(metric, cell.output, this.stage.metrics);
    const id = idOf(cell);
    return new CellJudge(curve, {
      isOver: (fresh, total) => {
        const answers = fresh.map((report) => this.pruner.report(id, report, total));
        this.rivals.add(id);
        return (
          answers.at(-1) === "not-finite" || (answers.includes("hopeless") && !this.baselines.has(cell.index))
        );
      },
      end: (how, { step, last, total }) => {
        this.pruner.end(id, how);
        if (how !== "finished") this.rivals.delete(id);
        const all = cell.toDo?.steps ?? [];
        const steps = all.slice(0, all.findIndex(({ name }) => name === step) + 1);
        const key = steps.at(-1)?.key ?? "";
        // Only a whole curve stands for its step.
        this.store(cell, curve.reports, { total, key: how === "finished" ? key : "" });
        if (how === "finished" && !last && !lastAttempt(cell)?.curve) this.silent.push(cell.title);
        if (how !== "pruned" || !last) return null;
        const value = Number.isFinite(last.value) ? last.value : String(last.value);
        const rivals = [...this.rivals].slice(-MOST_RIVALS);
        return { metric, step: last.step, value, total, rule: this.rule, key, code: codeOf(steps), rivals };
      },
    });
  }

  /** A cell that resumes keeps the points from before its checkpoint. */
  private store(
    cell: LocalCell,
    reports: readonly Report[],
    about: Pick<JudgedCurve, "total" | "key">,
  ): void {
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
    amendAttempt(cell, { curve: { metric, ...about, points } });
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
