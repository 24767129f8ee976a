import { droppedCells } from "../../src/protocol/spec/cell-selection.ts";
import { cellsOf, stagesOf } from "../../src/protocol/spec/stages.ts";
import { noWork, summarize } from "../../src/runner/outcome.ts";
import { tableOf } from "../../src/runner/results/run-table.ts";
import { pickWinners } from "../../src/runner/search/pick-winners.ts";
import { count } from "./coverage.ts";

const SECONDS = 60;

/**
 * Stands in for a search's supervisor and store. It keeps the cells that the job's assignment lets it keep,
 * and pretends to train the others. The winners, the table and the outcome come from the real code.
 */
export class Cells {
  /** Every cell that a job finished or pruned. */
  readonly stored = [];
  /** By issue, the cells of its last run that passed. */
  readonly sealed = new Map();

  constructor(private readonly onWork) {}

  /** A job that `isCutShort` trains one cell at most. */
  work(assignment, { isCutShort, ...ending }) {
    const { spec, job, run, issue } = assignment;
    const work = { ...noWork(), ...ending, isComplete: !isCutShort };
    const done = { kept: [], trained: [], lost: [] };
    const stages = stagesOf(spec);
    const last =
      job.stages.length > 0 ? stages.findIndex(({ name }) => name === job.stages.at(-1)) : Infinity;
    for (const stage of stages.slice(0, last + 1)) {
      if (stage.from)
        work.picks = {
          [stage.name]: pickWinners(tableOf(assignment, work), cellsOf(spec), stage.from).indexes,
        };
      work.dropped = droppedCells(run.drops, cellsOf(spec, work.picks));
      const isOwn = job.stages.includes(stage.name);
      const read = [...done.kept, ...done.trained].filter((one) => stage.reads.includes(one.stage));
      const cells = cellsOf(spec, work.picks).filter((cell) => cell.stage === stage.name);
      for (const [place, cell] of cells.entries()) {
        if (isOwn && place % job.machines !== job.machine) continue;
        const wanted = cellOf(assignment, stage, cell, read);
        const kept = this.find(assignment, wanted);
        if (!kept && (work.dropped.has(cell.index) || (isOwn && isCutShort && done.trained.length > 0)))
          continue;
        done[kept ? "kept" : isOwn ? "trained" : "lost"].push(kept ?? wanted);
        if (kept || isOwn) enter(work, cell, kept ?? wanted);
      }
      if (isCutShort && done.trained.length > 0) break;
    }
    this.onWork(assignment, done);
    this.stored.push(...done.trained);
    for (const one of done.trained) count("cells of searches", one.isPruned ? "pruned" : "finished");
    for (const one of done.kept)
      if (job.stages.includes(one.stage)) count("cells of searches", one.issue === issue ? "kept" : "reused");
    const outcome = summarize({ ...assignment, lostJobs: [] }, work);
    if (work.isComplete && outcome.part === null)
      this.sealed.set(issue, {
        isReplacement: this.sealed.has(issue),
        cells: [...done.kept, ...done.trained],
      });
    return outcome;
  }

  private find({ issue, job, keepFrom, reuse, run }, wanted) {
    const isOwn = (one) =>
      one.issue === issue && keepFrom.includes(one.job) && one.restarts === wanted.restarts;
    const others = run.series > 0 ? [] : reuse.flatMap((other) => this.sealed.get(other)?.cells ?? []);
    return [...this.stored.filter(isOwn), ...others.filter(({ commit }) => commit === job.commit)].find(
      ({ key }) => key === wanted.key || key === wanted.finishedKey,
    );
  }
}

/** A lower rate is better, so a stage prunes those above its `keep`. */
function cellOf({ issue, job, run }, stage, { title, parameters }, read) {
  const isPruned = stage.prune !== null && Number(parameters.lr) > stage.prune.keep;
  const inputs = read.filter((one) => !one.isPruned).map(({ key }) => key);
  const finishedKey = [title, stage.steps.run, ...inputs.sort()].join(" ");
  return Object.freeze({
    ...{ issue, title, isPruned, job: job.id, commit: job.commit, stage: stage.name },
    key: isPruned ? `${finishedKey} pruned by ${stage.prune.keep}` : finishedKey,
    finishedKey,
    restarts: `${run.series}.${run.redone[stage.name] ?? 0}`,
    loss: Number(parameters.lr ?? 9) + Number(parameters.seed ?? 0) / 100,
  });
}

function enter(work, cell, { issue, job, commit, loss, isPruned }) {
  const manifest = { issue, job, commit, folder: cell.title, metrics: { loss }, files: [] };
  const verdict = { metric: "loss", step: 1, value: loss, seconds: SECONDS, gpuSeconds: SECONDS };
  if (isPruned) work.pruned.set(cell.index, { cell, verdict, manifest });
  else work.finished.push({ cell, manifest, findings: [] });
}
