import { createReadStream, existsSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import picomatch from "picomatch";
import { mayHoldRows, meansOf, readExamples } from "../../protocol/metrics/examples.ts";
import {
  type FileMetrics,
  likelyMetricsFiles,
  mergeMetrics,
  readInspectArchive,
  wellKnownFiles,
} from "../../protocol/metrics/files.ts";
import { LogMetrics } from "../../protocol/metrics/log-metrics.ts";
import { attempt, readMetrics } from "../../protocol/metrics/read-metrics.ts";
import type { Best } from "../../protocol/metrics/series.ts";
import { listed, METRICS_LIMITS, type Metrics, noMetrics } from "../../protocol/metrics/values.ts";
import type { MetricSources } from "../../protocol/spec/stages.ts";
import { decodeText } from "../../protocol/text/decode.ts";
import type { Parsed } from "../../protocol/text/problems.ts";
import { entriesOf } from "../work-folders/file-tree.ts";
import { CELL_CURVES } from "./cell-curves.ts";

export const RESULTS_FILE = "results.json";

export interface ReadCell extends Metrics {
  /** The files that the values came from. */
  readonly files: string[];
}

interface Where {
  readonly output: string;
  /** The files to choose among. */
  readonly paths: readonly string[];
  /** The cell's log, and where its last attempt starts in it. */
  readonly log?: { readonly file: string; readonly from: number };
}

/** The files of an output folder, without epm's own. Links to files count. A folder that cannot be read is the upload check's to report. */
export function outputFiles(output: string, folder = ""): string[] {
  return entriesOf(join(output, folder)).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return outputFiles(output, path);
    return path !== CELL_CURVES && (entry.isFile() || isFile(join(output, path))) ? path : [];
  });
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

export function matching(pattern: string, paths: readonly string[]): string[] {
  const plain = pattern.replace(/^\.\//, "");
  const matches = picomatch(plain, { dot: true });
  return paths.includes(plain) ? [plain] : paths.filter((path) => matches(path)).sort();
}

/** The files that `sources` asks for, apart from those of examples. */
export function metricFiles({ files, logs }: MetricSources, paths: readonly string[]): string[] {
  if (files.length + logs.length > 0)
    return [...new Set(files.flatMap((pattern) => matching(pattern, paths)))];
  return paths.includes(RESULTS_FILE) ? [RESULTS_FILE] : wellKnownFiles(paths);
}

/** A file that cannot be read whole gives no values, and a note that says why. */
export async function readCellMetrics(
  { output, paths, log }: Where,
  sources: MetricSources,
): Promise<ReadCell> {
  const best = new Map(Object.entries(sources.best));
  const notes = sources.files
    .filter((pattern) => matching(pattern, paths).length === 0)
    .map((pattern) => `The cell wrote no file that matches ${listed([pattern])}.`);
  const examples = await readExampleMeans(output, paths, sources.unit);
  const files = metricFiles(sources, paths).filter((path) => !examples.some(({ file }) => file === path));
  const read: FileMetrics[] = [];
  const take = (file: string, found: Parsed<Metrics>): void => {
    if (found.ok) read.push({ file, metrics: found.value });
    else
      for (const { line, message, fix } of found.problems)
        notes.push(`${file} was not read. Line ${line}: ${message} ${fix}`);
  };
  for (const file of files) {
    try {
      take(file, await readMetricsFile(output, file, best));
    } catch (error) {
      notes.push(
        `${file} was not read. ${(error as NodeJS.ErrnoException).code ?? (error as Error).message}`,
      );
    }
  }
  if (log) for (const pattern of sources.logs) take("the log", await readLog(log, pattern, best));
  const [own, means] = [merged(read), merged(examples)];
  const values = new Map([...own.values, ...[...means.values].filter(([name]) => !own.values.has(name))]);
  const unused = [...best.keys()].filter((name) => !own.curves.has(name));
  if (unused.length > 0) notes.push(`${listed(unused)} has no series, so there is no best value to take.`);
  return {
    values,
    curves: own.curves,
    notes: [...notes, ...own.notes, ...means.notes],
    files: [...files, ...examples.map(({ file }) => file)],
  };
}

/** For a cell without metrics. Null if none of its files looks like them. */
export function suggestMetrics(paths: readonly string[]): string | null {
  const likely = likelyMetricsFiles(paths.filter((path) => path !== CELL_CURVES));
  if (likely.length === 0) return null;
  return `These delivered files look like metrics: ${listed(likely)}. To read the first, add this line to the spec: metrics: ${JSON.stringify(likely[0])}`;
}

function merged(files: readonly FileMetrics[]): Metrics {
  const all = mergeMetrics(files);
  return all.ok
    ? all.value
    : { ...noMetrics(), notes: all.problems.map(({ message, fix }) => `${message} ${fix}`) };
}

async function readWithinLimit(file: string): Promise<Buffer> {
  if (statSync(file).size > METRICS_LIMITS.bytes)
    throw new Error(`It is over ${METRICS_LIMITS.bytes / 1e6} MB, which is the most that epm reads.`);
  return readFile(file);
}

async function readMetricsFile(output: string, file: string, best: Best): Promise<Parsed<Metrics>> {
  const bytes = await readWithinLimit(join(output, file));
  return file.endsWith(".eval")
    ? readInspectArchive(bytes, best)
    : readMetrics(file, decodeText(bytes), best);
}

/** A file that cannot be read has no examples. */
export async function readExamplesIn(
  folder: string,
  file: string,
  unit: string,
): Promise<ReturnType<typeof readExamples>> {
  return readExamples(file, await readWithinLimit(join(folder, file)).then(decodeText, () => ""), unit);
}

async function readExampleMeans(
  output: string,
  paths: readonly string[],
  unit: string | null,
): Promise<FileMetrics[]> {
  const found: FileMetrics[] = [];
  if (unit === null) return found;
  for (const file of paths.filter(mayHoldRows)) {
    const rows = await readExamplesIn(output, file, unit);
    if (rows) found.push({ file, metrics: meansOf(rows, unit) });
  }
  return found;
}

async function readLog(
  { file, from }: NonNullable<Where["log"]>,
  pattern: string,
  best: Best,
): Promise<Parsed<Metrics>> {
  const reader = LogMetrics.of(pattern, best);
  if (!reader.ok) return reader;
  if (isFile(file))
    for await (const line of createInterface(createReadStream(file, { start: from }))) reader.value.add(line);
  return attempt(() => reader.value.metrics());
}
