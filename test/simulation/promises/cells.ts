import { count } from "../coverage.ts";
import { nameOf } from "./witness.ts";

/** Holds whenever a search's job has done its work: it has `kept` and `trained` cells, and `lost` those of an earlier leg. */
export function checkCells(witness, { job, spec }, { kept, trained, lost }) {
  const { byWriters, trainings, people, lab } = witness;
  const wanted = [...witness.wanted.values()];
  witness.require(
    lost.length === 0,
    "a leg finds the cells of the one before",
    `Job ${job.id} may not keep ${lost.map(({ title }) => title)}.`,
  );
  // Approving a spec that has finished can only mean running it again.
  const isRepeated = (one, at) =>
    one.verified &&
    one.isLast &&
    (trainings.slice(at + 1).some((later) => nameOf(later.spec) === nameOf(one.spec)) ||
      wanted.findLast(({ planDigest }) => planDigest === one.job.planDigest)?.id !== one.job.id);
  const mayRunAgain =
    people.tampered.length > 0 ||
    byWriters.some(({ text }) => text === "retry all") ||
    trainings.some((one, at) => one.ending === "require" || isRepeated(one, at));
  for (const cell of trained) {
    const twin = lab.cells.stored.findLast(
      ({ issue, key, commit }) => issue === cell.issue && key === cell.key && commit === cell.commit,
    );
    witness.require(
      !twin || mayRunAgain,
      "no cell is paid for twice",
      `Job ${job.id} trains ${cell.title}, which job ${twin?.job} has done.`,
    );
  }
  for (const cell of kept)
    witness.require(
      cell.commit === job.commit ||
        wanted.some(({ planDigest, commit }) => planDigest === job.planDigest && commit === cell.commit),
      "no cell of another plan's code is kept",
      `Job ${job.id} keeps ${cell.title}, made at ${cell.commit}.`,
    );
  if (!mayRunAgain) checkPlan(witness, job, spec, trained);
}

/** The plan names the cells that it expects to keep, at the commit that it shows. */
function checkPlan(witness, job, spec, trained) {
  const mention = new RegExp(`${nameOf(spec)}\\b`);
  const plan = witness.rows.findLast(
    ({ isFromEngine, text }) => isFromEngine && text.includes("<!-- epm:plan ") && mention.test(text),
  );
  const named = /\*\*Cells kept:\*\* .* stays the same: (.*)/.exec(plan?.text ?? "")?.[1];
  if (!named || !plan.text.includes(job.commit)) return;
  // Only another issue's last run can be reused, also where an earlier job of this one reused the run before.
  const isResealed = (spec.reuse ?? []).some((other) => witness.lab.cells.sealed.get(other)?.isReplacement);
  if (isResealed) return;
  count("totals", "jobs held to their plan's kept cells");
  for (const { title } of trained)
    witness.require(
      !named.includes(`\`${title}\``),
      "a plan keeps the cells that it names",
      `Job ${job.id} trains ${title}.`,
    );
}
