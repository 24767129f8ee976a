import type { Job } from "../../pipeline/state/state.ts";
import type { MarkerDraft } from "../../protocol/comments/markers.ts";
import { isInterruption, RESULTS_BRANCH, type StopCause } from "../../protocol/names.ts";
import { readResults, tablePath } from "../../protocol/results/read-results.ts";
import { hideResults } from "../../protocol/results/run-results.ts";
import { hideCosts, hideFinished } from "../../protocol/runs/finished-cells.ts";
import type { JobFailure, JobOutcome, Verification } from "../../protocol/runs/job-outcome.ts";
import { evidenceOfAnswer, opening } from "../results/answer-lines.ts";
import { atCommits, figureList, hoursLine, mixedCodeWarning } from "../results/result-lines.ts";
import { resultTables } from "../results/result-tables.ts";
import { savingsLine } from "../results/savings-line.ts";
import { code, logFence, sentence, text } from "../text/escape.ts";
import { bullets, bytes, count, hours, type Links, paragraphs, table, within } from "../text/format.ts";
import { fileList } from "./file-list.ts";
import { describeHardware, type Hardware } from "./hardware.ts";

export interface RunIdentity {
  readonly job: string;
  readonly run: string;
}

type Attributes = Record<string, string>;

const TABLE_BYTES = 24_000;
const NO_DRAFT = "No cell has a finite number to report, so the built-in write-up makes no draft.";
const HEADINGS: Readonly<Partial<Record<StopCause, string>>> = {
  budget: "Run stopped at its budget",
  "time-limit": "Run stopped at its time limit",
  "runner-stopped": "Run stopped with its runner",
  stall: "Run stalled",
  require: "Run stopped at a requirement",
  "not-restarted": "The stopped machine did not start",
  "allocation-refused": "Slurm refused the job",
  "allocation-cancelled": "The Slurm job was cancelled",
  "no-capacity": "No machine was free",
  "no-balance": "The provider's balance is too low",
  "rental-refused": "No machine was rented",
};

/** `gpus` is the most that the job can hold on its machine. */
export function launchMarker(
  job: Job,
  run: string,
  size: { cells: number; gpus: number },
  links: Links,
  hardware?: Hardware,
): MarkerDraft {
  const machine = job.machines > 1 ? `, on machine ${job.machine + 1} of ${job.machines},` : "";
  const work =
    job.stages.length > 0 ? `${count(size.cells, "cell")}${machine}` : "Gathering every machine's results";
  return {
    kind: "launch",
    attributes: { job: job.id, run, commit: job.commit, gpus: String(size.gpus) },
    body: paragraphs(
      "## Launched",
      `${work} at commit ${links.commit(job.commit)}, in ${links.run(run)}.`,
      size.gpus > 0 && hardware && describeHardware(hardware),
    ),
  };
}

export function stoodDown(run: string, links: Links): string {
  return `Another run had already claimed the job, so ${links.run(run)} ended without doing any work.`;
}

function present(attributes: Record<string, string | null | undefined | false>): Attributes {
  return Object.fromEntries(
    Object.entries(attributes).flatMap(([key, value]) => (value ? [[key, value]] : [])),
  );
}

/** The markers that a job owes at its end, in the order to post them. */
export function outcomeMarkers(outcome: JobOutcome, identity: RunIdentity, links: Links): MarkerDraft[] {
  const { results, failure, verification, host, left } = outcome;
  const attributes = present({
    ...identity,
    commit: results.commit,
    gpu_hours: results.gpuHours.job.toFixed(6),
    picks: outcome.picks,
    failed: outcome.failed?.join("."),
    lost_hours: outcome.lostHours?.map(({ job, hours }) => `${job}/${hours.toFixed(6)}`).join("/"),
    untouched: outcome.isUntouched && "true",
    ...(left && { left, host: host.name, host_label: host.label }),
  });
  const usage = `using ${hours(results.gpuHours.job)} GPU-hours in ${links.run(identity.run)}`;
  const pruned = outcome.pruned
    ? `${count(outcome.pruned, "cell")} ${outcome.pruned === 1 ? "was" : "were"} pruned. `
    : "";
  const finished = `${pruned}${results.cellCount.toLocaleString("en-US")} of ${count(outcome.cellCount - (outcome.pruned ?? 0), pruned ? "other cell" : "cell")} finished`;
  // Some of those cells may have been kept from another commit.
  const tally = `${finished}. This job ran at commit ${links.commit(results.commit)}, ${usage}.`;
  const listed = paragraphs(
    outcome.finished && hideFinished(outcome.finished),
    hideCosts(outcome.costs ?? {}),
  );
  const soFar = results.table && hideResults(results);
  if (failure?.stopped === "preflight" && !outcome.cancelled)
    return [preflightMarker(outcome, failure, attributes)];
  if (failure || outcome.cancelled || !verification) {
    const check =
      failure?.stopped === "upload" && verification
        ? [verificationMarker(outcome, verification, identity)]
        : [];
    const reason = outcome.cancelled
      ? { cancelled: "true" }
      : {
          failure_class: failure ? failure.class : "infra",
          stopped: failure?.stopped,
          stage: failure?.stage,
          wait_minutes: failure?.waitMinutes?.toString(),
          cells: failure?.indexes.join("."),
        };
    const body = paragraphs(
      failureBody(outcome, tally, links, identity.run, check.length > 0),
      listed,
      soFar,
    );
    return [...check, { kind: "failure", attributes: { ...attributes, ...present(reason) }, body }];
  }
  if (outcome.part !== null) {
    const body = paragraphs(
      `## Finished: ${text(outcome.part)}`,
      `This part ran at commit ${links.commit(results.commit)}, ${usage}.`,
      ...warningsOf(outcome),
      describeUploads(outcome, verification),
      listed,
      soFar,
    );
    return [{ kind: "step-completed", attributes, body }];
  }
  return [
    { kind: "results", attributes, body: paragraphs(resultsBody(outcome, finished, usage, links), listed) },
    verificationMarker(outcome, verification, identity),
  ];
}

export function unwrittenReport(outcome: JobOutcome, identity: RunIdentity, error: string): MarkerDraft {
  return {
    kind: "failure",
    attributes: { ...identity, gpu_hours: outcome.results.gpuHours.job.toFixed(6), failure_class: "data" },
    body: paragraphs(
      "## The job's report could not be written",
      `epm failed with ${code(error, 400)}. The job's files are in ${storesOf(outcome)}.`,
    ),
  };
}

function preflightMarker(
  { host }: JobOutcome,
  { problems }: JobFailure,
  attributes: Attributes,
): MarkerDraft {
  return {
    kind: "preflight",
    attributes: { ...attributes, verdict: "FAIL" },
    body: paragraphs("## Preflight: FAIL", `On ${code(host.name)}:`, bullets(problems.map(sentence))),
  };
}

function verificationMarker(
  outcome: JobOutcome,
  verification: Verification,
  identity: RunIdentity,
): MarkerDraft {
  const verdict = verification.findingCount === 0 ? "PASS" : "FAIL";
  return {
    kind: "upload-verification",
    attributes: present({ ...identity, verdict, cells: verification.indexes.join(".") }),
    body: paragraphs(
      `## Upload verification: ${verdict}`,
      `**Verdict:** ${verdict}`,
      describeUploads(outcome, verification),
    ),
  };
}

function warningsOf({ warnings }: JobOutcome): string[] {
  return warnings.map((warning) => `**Warning:** ${sentence(warning)}`);
}

function storesOf({ stores }: JobOutcome): string {
  return stores.map((store) => text(store, 600)).join(" and ");
}

function resultsBody(outcome: JobOutcome, finished: string, usage: string, links: Links): string {
  const { results, staged } = outcome;
  const { published } = results;
  const summary = readResults(results).summary();
  const whole =
    published &&
    `[Every cell and value](${links.rawFile(published.commit, tablePath(published))}), and [each verified file's hash](${links.rawFile(published.commit, published.results)}). `;
  return paragraphs(
    "## Results",
    opening(summary),
    mixedCodeWarning(results, summary),
    evidenceOfAnswer(summary),
    `${finished}${atCommits(summary, links)}, ${usage}.`,
    ...warningsOf(outcome),
    hoursLine(results),
    savingsLine(summary),
    resultTables(summary, links),
    !summary.chart && NO_DRAFT,
    ...figureList(results, links),
    ...results.inputs.map(
      ({ url, jobs }) => `The input ${code(url)} was made by job ${code(jobs.join(", "))}.`,
    ),
    staged &&
      !published &&
      `The table of results and any figures could not be pushed to the \`${RESULTS_BRANCH}\` branch; the run's log says why. They are in the store, and what is said here covers every cell.`,
    `${whole ?? ""}The files are in ${storesOf(outcome)}.`,
    hideResults(results),
  );
}

function describeUploads(outcome: JobOutcome, verification: Verification): string {
  const { fileCount, findingCount } = verification;
  if (findingCount > 0) {
    const rows = verification.findings.map((found) => [
      code(found.cell, 100),
      code(found.path),
      found.answer === "unchecked" ? "could not check" : found.answer,
      text(found.detail),
    ]);
    return paragraphs(
      `The check of ${storesOf(outcome)} found ${count(findingCount, "problem")}.`,
      table(["Cell", "File", "Answer", "Detail"], within(TABLE_BYTES, rows)),
      `Nothing was deleted. The outputs are on ${code(outcome.host.name)}, in ${code(outcome.workFolder, 600)}.`,
    );
  }
  if (fileCount === 0) return "The spec declares no files, and no cell wrote any to `$EPM_OUTPUT_DIR`.";
  const rows = within(
    TABLE_BYTES,
    verification.files.map(({ path, size, sha256, url }) => [
      url ? `[${code(path, 400)}](<${url}>)` : code(path, 400),
      bytes(size),
      code(sha256),
    ]),
  );
  return paragraphs(
    `Matched by size and hash in ${storesOf(outcome)}: ${count(fileCount, "file")}, ${bytes(verification.bytes)}.`,
    fileList(rows, fileCount),
  );
}

/** The log below it is only the first cell's. */
function errorTable({ errors = [] }: JobFailure): string | null {
  const rows = errors.map((error) => [
    code(error.text, 300),
    code(error.cell, 100) + (error.count > 1 ? ` and ${error.count - 1} more` : ""),
  ]);
  return rows.length > 1 || (errors[0]?.count ?? 0) > 1 ? table(["Error", "Cells"], rows) : null;
}

function logList({ logs = [] }: JobOutcome, links: Links): string | null {
  const items = logs.map(({ cell, location }) =>
    /^https?:\/\/[^\s<>]+$/.test(location)
      ? `[${code(cell, 100)}](<${location}>)`
      : `${code(cell, 100)}: ${code(location, 600)}`,
  );
  const lead = `The logs are in the store, and \`epm logs ${links.issue} CELL\` prints any cell's:`;
  return items.length > 0 ? paragraphs(lead, bullets(items)) : null;
}

function failureBody(
  outcome: JobOutcome,
  tally: string,
  links: Links,
  run: string,
  isCheckShown: boolean,
): string {
  const { failure, verification, results } = outcome;
  const isOwnStop = isInterruption(failure?.stopped);
  const cells = failure?.cells.map((cell) => code(cell, 100)) ?? [];
  const heading = outcome.cancelled
    ? "Run cancelled"
    : ((failure?.stopped && HEADINGS[failure.stopped]) ?? "Run failed");
  return paragraphs(
    `## ${heading}`,
    failure?.class && `**Failure class:** ${failure.class}`,
    failure && `${failure.class ? "What failed" : "Why"}: ${code(failure.summary, 400)}`,
    failure && bullets(failure.problems.map(sentence)),
    failure && errorTable(failure),
    failure?.traceback && paragraphs(logFence(failure.traceback), "The last lines:"),
    failure?.log && logFence(failure.log),
    cells.length > (failure?.log ? 1 : 0) && `Not finished: ${cells.join(", ")}.`,
    tally,
    ...warningsOf(outcome),
    outcome.unverified > 0 &&
      `The steps of ${count(outcome.unverified, "more cell")} had passed. The next job verifies and keeps what they wrote.`,
    isOwnStop && hoursLine(results),
    verification && !isCheckShown && describeUploads(outcome, verification),
    logList(outcome, links),
    outcome.isUntouched
      ? `The log is in ${links.run(run)}. No cell was started.`
      : `The log is in ${links.run(run)}. Output folders and whole logs are kept on ${code(outcome.host.name)}, in ${code(outcome.workFolder, 600)}.`,
  );
}
