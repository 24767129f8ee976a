import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { likelyMetricsFiles } from "../../protocol/metrics/files.ts";
import { readData } from "../../protocol/statistics/rows.ts";
import { decodeText } from "../../protocol/text/decode.ts";
import type { Manifest, Store } from "../stores/store.ts";
import type { FinishedCell } from "../supervisor/local-cells.ts";
import { CELL_CURVES } from "./cell-curves.ts";
import { RESULTS_FILE } from "./cell-metrics.ts";

const BYTES = { file: 100_000, all: 300_000 };
/** Longer text is a sample or a prompt. It names no number, and the table is as public as the repository. */
const LONGEST_TEXT = 60;

/** What the stages of one cell after the first delivered, so that the result check can trace an analysis's statistics. */
export async function gatherAnalysisFiles(
  finished: readonly FinishedCell[],
  store: Store,
  hide: (text: string) => string,
): Promise<Record<string, unknown>> {
  const stages = [
    ...new Set(finished.toSorted((a, b) => a.cell.index - b.cell.index).map(({ cell }) => cell.stage)),
  ];
  const chosen = new Map<Manifest, string[]>();
  let room = BYTES.all;
  for (const stage of stages.slice(1).toReversed()) {
    const [only, other] = finished.filter(({ cell }) => cell.stage === stage);
    if (!only || other) continue;
    const sizes = new Map(only.manifest.files.map(({ path, size }) => [path, size]));
    const paths = likelyMetricsFiles([...sizes.keys()]).filter((path) => {
      const size = sizes.get(path) ?? 0;
      const fits = path !== RESULTS_FILE && path !== CELL_CURVES && size <= Math.min(BYTES.file, room);
      if (fits) room -= size;
      return fits;
    });
    chosen.set(only.manifest, paths);
  }
  const files: Record<string, unknown> = {};
  const pathsOf = (manifest: Manifest): string[] => chosen.get(manifest) ?? [];
  await store.inCopies([...chosen.keys()], pathsOf, async (folder, manifest) => {
    for (const path of pathsOf(manifest)) {
      const read = readData(path, decodeText(await readFile(join(folder, path))));
      if (read.ok) files[hide(`${manifest.stage}/${path}`)] = withoutProse(read.value, hide, 0);
    }
  });
  return files;
}

function withoutProse(data: unknown, hide: (text: string) => string, depth: number): unknown {
  if (typeof data === "string") return data.length > LONGEST_TEXT ? null : hide(data);
  if (typeof data !== "object" || data === null) return data;
  if (depth > 20) return null;
  if (Array.isArray(data)) return data.map((item) => withoutProse(item, hide, depth + 1));
  const entries = Object.entries(data).filter(([key]) => key.length <= LONGEST_TEXT);
  return Object.fromEntries(entries.map(([key, value]) => [hide(key), withoutProse(value, hide, depth + 1)]));
}
