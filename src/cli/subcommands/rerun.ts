import { existsSync, readdirSync } from "node:fs";
import { cp, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { present } from "../../dashboard/model/present.ts";
import { fullNameOf } from "../../github/client.ts";
import { packagePath } from "../../install/package-root.ts";
import { count } from "../../messages/text/format.ts";
import { approvedSpec } from "../../pipeline/runs/jobs.ts";
import { compareMetrics } from "../../protocol/results/agreement.ts";
import type { ResultsTable } from "../../protocol/results/table.ts";
import { ISSUE_INPUT, type RunSpec } from "../../protocol/spec/run-spec.ts";
import { stagesOf } from "../../protocol/spec/stages.ts";
import { digest } from "../../protocol/text/digest.ts";
import { workRoot } from "../../runner/assignment.ts";
import { checkOutCommit } from "../../runner/checkout.ts";
import type { Provenance } from "../../runner/logs/provenance.ts";
import { findInputs, type Input } from "../../runner/stores/earlier-outputs.ts";
import { type StoredCell, type StoredRun, withStoredRun } from "../../runner/stores/stored-run.ts";
import type { FinishedCell } from "../../runner/supervisor/local-cells.ts";
import { printable } from "../input.ts";
import { cellsOn, oneCellNamed, tableOn } from "../named-cells.ts";
import { problemLines, runOneCell } from "../one-cell.ts";
import { withIssue } from "../open-issue.ts";
import { paint, UsageError } from "../output.ts";
import type { RemoteOptions } from "../remote.ts";
import { aligned } from "../tables.ts";

interface Options extends RemoteOptions {
  readonly out: string;
  readonly tolerance: number;
  readonly metric?: readonly string[];
  readonly json?: boolean;
}

const ROWS_SHOWN = 40;

export async function rerun(target: string, name: string, options: Options): Promise<void> {
  const out = resolve(options.out);
  if (existsSync(out) && readdirSync(out).length > 0)
    throw new UsageError(
      `${options.out} is not empty. Give --out a new folder, so that no old file passes for a new one.`,
    );
  await withIssue(target, options, async (opened, repository, token) => {
    const folded = await opened.facts.resolve(() => present(opened));
    const { state, policy, issue } = folded;
    const spec = approvedSpec(state);
    if (!spec)
      throw new Error(`Issue ${issue.number} has no approved spec. To run one that is not, use "epm try".`);
    const cell = oneCellNamed(name, await cellsOn(opened, folded));
    const table = await tableOn(opened, folded);
    const fullName = fullNameOf(repository);
    const found = await withStoredRun(folded, fullName, packagePath("action/python"), async (run) => {
      const cells = await run.cells();
      const made = (await run.logs(cell.title)).at(-1)?.provenance;
      return { cells, made, inputs: await inputsOf(spec, table, run), whereabouts: run.whereabouts };
    });
    const row = table?.cells.find((one) => one.name === cell.title && one.state === "finished");
    const manifest = found.cells.find(({ title }) => title === cell.title)?.manifest;
    const commit = row?.commit ?? manifest?.commit ?? found.made?.commit;
    if (!commit) throw new Error(`${printable(cell.title)} has not run. ${found.whereabouts}`);
    const reads = stagesOf(spec).find((stage) => stage.name === cell.stage)?.reads ?? [];
    const isRead = (stage: string | null): boolean => stage !== null && reads.includes(stage);
    const earlier = found.cells.filter((one) => isRead(one.manifest.stage) && !one.manifest.pruned);
    const lost = table?.cells.find(
      (one) =>
        one.state === "finished" && isRead(one.stage) && !earlier.some(({ title }) => title === one.name),
    );
    if (lost)
      throw new Error(
        `The cell reads ${printable(lost.name)}, whose files were not found. ${found.whereabouts}`,
      );
    const before = row?.metrics ?? manifest?.metrics ?? {};
    const unknown = options.metric?.find((metric) => !Object.hasOwn(before, metric));
    if (unknown !== undefined)
      throw new UsageError(
        `The run has no metric "${printable(unknown)}". "epm results ${issue.number} --csv" lists them.`,
      );

    const place = `reruns/${digest([fullName, issue.number, cell.title, out]).slice(0, 12)}`;
    const { report, provenance } = await runOneCell({
      place,
      ...{ issue: issue.number, commit, spec, cell, config: policy.config, json: options.json },
      ...{ inputs: found.inputs, earlier: earlier.map(asFinished) },
      checkOut: (folder) => checkOutCommit(folder, new URL(issue.url).origin, fullName, commit, token),
    });
    if (existsSync(report.outputDir))
      await cp(report.outputDir, out, { recursive: true, verbatimSymlinks: true });
    await rm(join(workRoot(), place), { recursive: true, force: true });

    const metrics = report.failure
      ? []
      : compareMetrics(before, report.metrics, options.tolerance, options.metric);
    const agree =
      Object.keys(before).length > 0 && metrics.length > 0 ? metrics.every(({ agrees }) => agrees) : null;
    const differences = found.made && provenance ? differencesOf(found.made, provenance) : null;
    if (!agree || !report.ok) process.exitCode = 1;
    if (options.json) {
      const { ok, failure, missing, notes } = report;
      const { tolerance } = options;
      return console.log(
        JSON.stringify({
          ...{ issue: issue.number, cell: cell.title, commit, ok, failure, missing, notes },
          ...{ agree, tolerance, metrics, differences, out },
        }),
      );
    }
    const differing = metrics.filter(({ agrees }) => !agrees);
    const rows = [...differing, ...metrics.filter(({ agrees }) => agrees)]
      .slice(0, ROWS_SHOWN)
      .map(({ name, stored, rerun, agrees }) => [
        name,
        `${stored ?? "none"}`,
        `${rerun ?? "none"}`,
        agrees ? "" : "differs",
      ]);
    const verdict =
      agree === null
        ? `There is nothing to compare: ${report.failure ? "the cell did not finish here" : "the run has no metrics for the cell"}.`
        : agree
          ? paint(
              "green",
              `The metrics agree: all ${metrics.length}, within a relative ${options.tolerance}.`,
            )
          : paint(
              "red",
              `The metrics differ: ${differing.length} of ${metrics.length}, by more than a relative ${options.tolerance}.`,
            );
    const lines = [
      ...(agree === null ? [] : aligned(["metric", "the run", "here", ""], rows)),
      ...(differences ?? []).map((difference) => printable(`Not as in the run: ${difference}.`)),
      ...problemLines(report),
      `${verdict} That was ${printable(cell.title)} at ${commit.slice(0, 7)}, and its output is in ${options.out}`,
    ];
    console.log(`\n${lines.join("\n")}`);
  });
}

/** Its files are fetched from the store, since it has no output folder here. */
function asFinished({ title, manifest }: StoredCell): FinishedCell {
  const { stage, name, parameters, folder } = manifest;
  const cell = {
    title,
    stage,
    name,
    parameters,
    folder,
    index: 0,
    output: "",
    formerOutput: "",
    delivers: [],
  };
  return { cell, manifest, isKept: true, findings: [], verifiedAt: 0 };
}

/** An issue may have run again since this one read it. The table says which of its jobs were read. */
async function inputsOf(spec: RunSpec, table: ResultsTable | null, run: StoredRun): Promise<Input[]> {
  const inputs: Input[] = [];
  for (const input of await findInputs({ spec }, run.store)) {
    const jobs = table?.origin?.inputs
      .find((line) => line.startsWith(`${input.url} `))
      ?.split(" ")
      .slice(1);
    const now = new Set(input.manifests.map(({ job }) => job));
    const [, issue, stage] = ISSUE_INPUT.exec(input.url) ?? [];
    let { manifests } = input;
    if (jobs && (jobs.length !== now.size || jobs.some((job) => !now.has(job)))) {
      const store = run.storeOf(Number(issue));
      const read = (await Promise.all(jobs.map((job) => store.delivered(job)))).flatMap(
        (one) => one.manifests,
      );
      manifests = read.filter((one) => one.findings.length === 0 && (stage ?? one.stage) === one.stage);
      if (new Set(manifests.map((one) => `${one.stage}/${one.name}`)).size < manifests.length)
        throw new Error(
          `${input.url} has run again since, and which of its old files this run read cannot be told.`,
        );
    }
    if (manifests.length === 0) throw new Error(`The input ${input.url} was not found. ${run.whereabouts}`);
    inputs.push({ url: input.url, manifests });
  }
  return inputs;
}

function differencesOf(run: Provenance, here: Provenance): string[] {
  const gpusOf = ({ gpus }: Provenance): string => gpus.flatMap(({ name }) => name ?? []).join(", ");
  const names = run.packages && here.packages ? Object.keys({ ...run.packages, ...here.packages }) : [];
  const packages = names.filter((name) => run.packages?.[name] !== here.packages?.[name]);
  const facts = [
    ["the GPUs", gpusOf(run), gpusOf(here)],
    ["the driver", run.driver, here.driver],
    ["Python", run.python, here.python],
    ...packages.slice(0, 10).map((name) => [name, run.packages?.[name], here.packages?.[name]]),
  ];
  return [
    ...facts.flatMap(([what, then, now]) =>
      then === now ? [] : `${what}, ${then || "none"} there and ${now || "none"} here`,
    ),
    ...(packages.length > 10 ? [count(packages.length - 10, "more package")] : []),
  ];
}
