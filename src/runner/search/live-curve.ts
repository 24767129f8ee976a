import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { findMetric } from "../../protocol/metrics/find-metric.ts";
import { LogMetrics } from "../../protocol/metrics/log-metrics.ts";
import { readMetrics } from "../../protocol/metrics/read-metrics.ts";
import { axisRank, Series } from "../../protocol/metrics/series.ts";
import { isNonFinite, METRICS_LIMITS, type Metrics, metricValue } from "../../protocol/metrics/values.ts";
import type { Report } from "../../protocol/search/pruning.ts";
import type { MetricSources } from "../../protocol/spec/stages.ts";
import { decodeText } from "../../protocol/text/decode.ts";
import { GrowingFile } from "../process/growing-file.ts";
import { parseProgressLine } from "../progress/progress-lines.ts";
import { metricFiles, outputFiles } from "../results/cell-metrics.ts";

const BYTES_PER_READ = 1_000_000;
/** A file is read whole each time, so it waits this many times as long as the last reading took. */
const PATIENCE = 50;

/** Gives all that it holds so far, or nothing if that has not changed. */
type Source = (isLast: boolean) => Metrics[];

/** One metric of a running cell: from its progress lines, its log or its files, whichever has it first. */
export class LiveCurve {
  /** Finite, and rising in step. */
  readonly reports: Report[] = [];
  private sources: Source[];

  /** Only what is written from now on counts. */
  constructor(
    private readonly metric: string,
    output: string,
    sources: MetricSources,
  ) {
    this.sources = [
      progressSource(`${output}.progress.jsonl`, metric),
      ...sources.logs.map((pattern) => logSource(`${output}.log`, pattern)),
      fileSource(output, sources),
    ];
  }

  /** What has been reported since the last call. The last may be NaN or infinite. */
  read(isLast = false): Report[] {
    for (const source of this.sources) {
      const found = source(isLast).map((metrics) => this.reportsIn(metrics));
      const all = found.findLast((reports) => reports.length > 0);
      if (!all) continue;
      this.sources = [source];
      const fresh: Report[] = [];
      for (const report of all) {
        const isNumber = Number.isFinite(report.value);
        if (isNumber && report.step <= (this.reports.at(-1)?.step ?? -Infinity)) continue;
        fresh.push(report);
        if (isNumber) this.reports.push(report);
      }
      return fresh;
    }
    return [];
  }

  private reportsIn({ values, curves }: Metrics): Report[] {
    const name = findMetric(values.keys(), this.metric);
    if (name === undefined) return [];
    const [last = "", curve] = [values.get(name), curves.get(name)];
    const reports = (curve?.points ?? []).map(([step, value]) => ({ step, value }));
    if (typeof last === "number" ? curve : !isNonFinite(last)) return reports;
    const [axis = ""] = [...values.keys()]
      .filter((one) => axisRank(one) !== null)
      .sort((a, b) => (axisRank(a) ?? 0) - (axisRank(b) ?? 0));
    const step = values.get(curve?.axis ?? axis);
    // One number without a step is a final result, or the first of a curve that shows with its second.
    if (typeof last === "number" && typeof step !== "number") return [];
    return [...reports, { step: typeof step === "number" ? step : reports.length + 1, value: Number(last) }];
  }
}

function progressSource(path: string, metric: string): Source {
  const [file, series] = [new GrowingFile(path, BYTES_PER_READ), new Series()];
  return () => {
    const rows = file.readLines().lines.flatMap((line) => {
      const row = Object.entries(parseProgressLine(line)).flatMap(([name, value]) => {
        const isWanted = axisRank(name) !== null || findMetric([name], metric) !== undefined;
        const read =
          isWanted && ["number", "string"].includes(typeof value) ? metricValue(String(value)) : undefined;
        return read === undefined ? [] : [[name, read] as const];
      });
      return row.some(([name]) => axisRank(name) === null) ? new Map(row) : [];
    });
    for (const row of rows) series.add(row);
    return rows.length > 0 ? [series.metrics()] : [];
  };
}

function logSource(path: string, pattern: string): Source {
  const [file, reader] = [new GrowingFile(path, BYTES_PER_READ), LogMetrics.of(pattern)];
  return () => {
    const { lines } = file.readLines();
    if (!reader.ok || lines.length === 0) return [];
    reader.value.add(lines.join("\n"));
    return [reader.value.metrics()];
  };
}

function fileSource(output: string, sources: MetricSources): Source {
  const stampsNow = (): Map<string, number> =>
    new Map(
      metricFiles(sources, outputFiles(output)).flatMap((path) => {
        const stats = statSync(join(output, path), { throwIfNoEntry: false });
        return stats && stats.size <= METRICS_LIMITS.bytes ? [[path, stats.mtimeMs + stats.size]] : [];
      }),
    );
  let [stamps, dueAt] = [stampsNow(), 0];
  return (isLast) => {
    const startedAt = performance.now();
    if (startedAt < dueAt && !isLast) return [];
    const before = stamps;
    stamps = stampsNow();
    const found = [...stamps].flatMap(([path, stamp]) => {
      if (before.get(path) === stamp) return [];
      const text = decodeText(readFileSync(join(output, path)));
      // The last line of a table may be half written, and half a number is another number.
      const read = readMetrics(
        path,
        /[}\]]\s*$/.test(text.slice(-50)) ? text : text.slice(0, text.lastIndexOf("\n") + 1),
      );
      return read.ok ? read.value : [];
    });
    dueAt = startedAt + Math.min(5_000, PATIENCE * (performance.now() - startedAt));
    return found;
  };
}
