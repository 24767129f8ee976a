import { unzipSync } from "fflate";
import { groupBy } from "../text/group-by.ts";
import type { Parsed } from "../text/problems.ts";
import { mayHoldRows } from "./examples.ts";
import { attempt, readMetrics } from "./read-metrics.ts";
import type { Best } from "./series.ts";
import { listed, METRICS_LIMITS, type Metrics, Unreadable, uniquelyNamed } from "./values.ts";

/** What tools call their results, at any depth of the output folder. The more final come first. */
const WELL_KNOWN_FILES = [
  /^all_results\.json$/, // Trainer
  /^trainer_state\.json$/,
  /^metrics\.csv$/, // Lightning
  /^results_.*\.json$/, // lm-eval
  /^\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d.*_.*\.json$|\.eval$/, // Inspect
];

const CHECKPOINT = /(?:^|\/)checkpoint-(\d+)\//;

/** The paths to read where the spec names none. Of the states in Trainer's checkpoints, only the latest counts. */
export function wellKnownFiles(paths: readonly string[]): string[] {
  const stepOf = (path: string): number => Number(CHECKPOINT.exec(path)?.[1] ?? Infinity);
  const runOf = (path: string): string => path.replace(/checkpoint-\d+\//, "");
  return WELL_KNOWN_FILES.flatMap((name) => {
    const found = paths.filter((path) => name.test(path.slice(path.lastIndexOf("/") + 1))).sort();
    const byStep = found.sort((a, b) => Math.sign(stepOf(a) - stepOf(b)) || 0);
    return [...new Map(byStep.map((path) => [runOf(path), path])).values()];
  });
}

/** The paths to suggest for `metrics:`, where none is well known. */
export function likelyMetricsFiles(paths: readonly string[]): string[] {
  const tables = paths.filter(mayHoldRows);
  const isModelPart = /(?:config|tokenizer|vocab|tokens|index|special_tokens_map|args|hparams)\.json$/i;
  const isTelling = (path: string): number =>
    Number(/result|metric|score|eval|log|history|summary/i.test(path));
  return tables.filter((path) => !isModelPart.test(path)).sort((a, b) => isTelling(b) - isTelling(a));
}

export interface FileMetrics {
  readonly file: string;
  readonly metrics: Metrics;
}

/**
 * One set of metrics from several files. Where they differ on a name, each value is named `FILE:name`,
 * and none has the plain name, since either could be the wrong one. Trainer's `all_results.json` is the
 * exception: it is the final word on a `trainer_state.json` in its folder or below.
 */
export function mergeMetrics(files: readonly FileMetrics[]): Parsed<Metrics> {
  const all = files.flatMap(({ file, metrics: { values, curves } }) =>
    [...values].map(([name, value]) => ({ name, file, value, curve: curves.get(name) })),
  );
  const clashes = new Set<string>();
  const entries = [...groupBy(all, ({ name }) => name)].flatMap(([name, held]) => {
    // A final value of null is missing, and a checkpoint's must not pass for it.
    const finalIn = [...held, ...files.filter(({ metrics }) => metrics.blanks?.has(name))].flatMap(
      ({ file }) => /^(.*\/|)all_results\.json$/.exec(file)?.[1] ?? [],
    );
    const isOverruled = (file: string): boolean =>
      /(?:^|\/)trainer_state\.json$/.test(file) && finalIn.some((folder) => file.startsWith(folder));
    const counted = held.filter(({ file }) => !isOverruled(file));
    const apart = held.map((one) => [`${one.file}:${name}`, one] as const);
    const [first] = counted;
    if (!first || counted.some(({ value }) => value !== first.value)) {
      clashes.add(name);
      return apart;
    }
    const curve = held.find((one) => one.curve)?.curve;
    return [[name, { ...first, curve }] as const, ...apart.filter(([, { value }]) => value !== first.value)];
  });
  return attempt(() => {
    const { named, notes } = uniquelyNamed(entries);
    if (clashes.size > 0)
      notes.push(`The files differ on ${listed([...clashes])}, so each value is named FILE:name.`);
    return {
      values: new Map([...named].map(([name, { value }]) => [name, value])),
      curves: new Map([...named].flatMap(([name, { curve }]) => (curve ? [[name, curve] as const] : []))),
      notes: [
        ...files.flatMap(({ file, metrics }) => metrics.notes.map((note) => `${file}: ${note}`)),
        ...notes,
      ],
    };
  });
}

/** Inspect's `.eval` is a zip, whose `header.json` is the log without its samples. */
export function readInspectArchive(bytes: Uint8Array, best?: Best): Parsed<Metrics> {
  const header = attempt(() => {
    const fix = "Run Inspect with --log-format json.";
    let files: Record<string, Uint8Array>;
    try {
      files = unzipSync(bytes, {
        filter: ({ name, originalSize }) => name === "header.json" && originalSize <= METRICS_LIMITS.bytes,
      });
    } catch (error) {
      throw new Unreadable(`This archive cannot be opened (${(error as Error).message}).`, fix);
    }
    if (files["header.json"]) return new TextDecoder().decode(files["header.json"]);
    throw new Unreadable("This log has no header.json, so the evaluation did not end.", "Run it again.");
  });
  return header.ok ? readMetrics("header.json", header.value, best) : header;
}
