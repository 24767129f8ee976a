import type { Job } from "../pipeline/state.ts";
import type { JobOutcome, Verification } from "../protocol/job-outcome.ts";
import type { MarkerDraft } from "../protocol/markers.ts";
import { RESULTS_BRANCH } from "../protocol/names.ts";
import { hideResults } from "../protocol/run-results.ts";
import { code, logFence, text } from "./escape.ts";
import { bytes, count, details, hours, type Links, paragraphs, table, within } from "./format.ts";
import { cellTable, criteriaTable, figureList, hoursLine, seedTable } from "./result-tables.ts";

export interface RunIdentity {
  readonly job: string;
  readonly run: string;
}

const TABLE_BYTES = 24_000;
const ANSWERS = {
  missing: "missing",
  different: "different",
  empty: "empty",
  unchecked: "could not check",
} as const;

export function launchMarker(job: Job, run: string, cells: number, links: Links): MarkerDraft {
  return {
    kind: "launch",
    attributes: { job: job.id, run, commit: job.commit, gpus: String(job.gpus) },
    body: `## Launched\n\n${count(cells, "cell")} at commit ${links.commit(job.commit)}, in ${links.run(run)}.`,
  };
}

export function stoodDown(run: string, links: Links): string {
  return `Another run had already claimed the job, so ${links.run(run)} ended without using a GPU.`;
}

/** The markers that a job owes at its end, in the order to post them. */
export function outcomeMarkers(outcome: JobOutcome, identity: RunIdentity, links: Links): MarkerDraft[] {
  const attributes = {
    ...identity,
    commit: outcome.results.commit,
    gpu_hours: outcome.results.gpuHours.job.toFixed(6),
  };
  const usage = `commit ${links.commit(outcome.results.commit)}, using ${hours(outcome.results.gpuHours.job)} GPU-hours in ${links.run(identity.run)}`;
  const tally = `${outcome.results.cellCount.toLocaleString("en-US")} of ${count(outcome.cellCount, "cell")} finished at ${usage}.`;
  const { failure, verification } = outcome;
  if (failure || outcome.cancelled || !verification) {
    const reason: Record<string, string> = outcome.cancelled
      ? { cancelled: "true" }
      : { failure_class: failure?.class ?? "infra" };
    return [
      {
        kind: "failure",
        attributes: { ...attributes, ...reason },
        body: failureBody(outcome, tally, links.run(identity.run)),
      },
    ];
  }
  const verdict = verification.findingCount === 0 ? "PASS" : "FAIL";
  return [
    { kind: "results", attributes, body: resultsBody(outcome, tally, links) },
    {
      kind: "upload-verification",
      attributes: { ...identity, verdict },
      body: paragraphs(
        `## Upload verification: ${verdict}`,
        `**Verdict:** ${verdict}`,
        describeUploads(outcome, verification),
      ),
    },
  ];
}

function resultsBody({ results, staged, storeFolder }: JobOutcome, tally: string, links: Links): string {
  const { published } = results;
  const whole =
    published &&
    `[Every value, and each verified file's hash](${links.rawFile(published.commit, published.results)}). `;
  return paragraphs(
    "## Results",
    tally,
    hoursLine(results),
    criteriaTable(results),
    seedTable(results),
    cellTable(results, links),
    ...figureList(results, links),
    staged &&
      !published &&
      `\`results.json\` and any figures could not be pushed to the \`${RESULTS_BRANCH}\` branch; the run's log says why.`,
    `${whole ?? ""}The files are in ${code(storeFolder, 600)}.`,
    hideResults(results),
  );
}

function describeUploads(outcome: JobOutcome, verification: Verification): string {
  const { fileCount, findingCount } = verification;
  if (findingCount > 0) {
    const rows = verification.findings.map((found) => [
      code(found.cell, 100),
      code(found.path),
      ANSWERS[found.answer],
      text(found.detail),
    ]);
    return paragraphs(
      `The check of ${code(outcome.storeFolder, 600)} found ${count(findingCount, "problem")}.`,
      table(["Cell", "File", "Answer", "Detail"], within(TABLE_BYTES, rows)),
      `Nothing was deleted. The outputs are on the runner, in ${code(outcome.workFolder, 600)}.`,
    );
  }
  if (fileCount === 0) return "The spec declares no files, and no cell wrote any to `$EPM_OUTPUT_DIR`.";
  const rows = within(
    TABLE_BYTES,
    verification.files.map((file) => [code(file.path, 400), bytes(file.size), code(file.sha256)]),
  );
  return paragraphs(
    `Read back from ${code(outcome.storeFolder, 600)} and matched by size and SHA-256: ${count(fileCount, "file")}, ${bytes(verification.bytes)}.`,
    details(
      rows.length < fileCount ? `The first ${rows.length} files` : "Files",
      table(["File", "Size", "SHA-256"], rows),
    ),
  );
}

function failureBody(outcome: JobOutcome, tally: string, runLink: string): string {
  const { failure, verification } = outcome;
  const others = failure?.cells.slice(1).map((cell) => code(cell, 100)) ?? [];
  const uploads = verification
    ? describeUploads(outcome, verification)
    : "Their files are uploaded, and are verified before they are used.";
  return paragraphs(
    outcome.cancelled ? "## Run cancelled" : "## Run failed",
    failure && `**Failure class:** ${failure.class}`,
    failure && `What failed: ${code(failure.summary, 400)}`,
    failure?.log && logFence(failure.log),
    others.length > 0 && `Also failed: ${others.join(", ")}.`,
    tally,
    outcome.results.cellCount > 0 && uploads,
    `The full log is in ${runLink}. Outputs and logs are also on the runner, in ${code(outcome.workFolder, 600)}.`,
  );
}
