import { mayHoldRows } from "../../protocol/metrics/examples.ts";
import { listed, noMetrics } from "../../protocol/metrics/values.ts";
import type { MetricSources } from "../../protocol/spec/stages.ts";
import { digest } from "../../protocol/text/digest.ts";
import type { CellUpload, Manifest, Store } from "../stores/store.ts";
import { CELL_CURVES, writeCurves } from "./cell-curves.ts";
import { matching, metricFiles, outputFiles, readCellMetrics } from "./cell-metrics.ts";

export const USUAL_SOURCES: MetricSources = { files: [], logs: [], best: {}, unit: null };

type Read = Required<Pick<Manifest, "metrics" | "metric_notes" | "metric_sources">>;

/** A cell's values for its manifest, and the files to store whatever `delivers` says, since the values rest on them. */
export async function readForUpload(cell: CellUpload): Promise<Read & { also: string[] }> {
  const { output, sources = USUAL_SOURCES, stale = [], logFrom = 0 } = cell;
  const [all, isStale] = [outputFiles(output), new Set(stale)];
  const paths = all.filter((path) => !isStale.has(path));
  const passedOver = metricFiles(sources, all).filter((path) => isStale.has(path));
  const read = await readCellMetrics(
    { output, paths, log: { file: `${output}.log`, from: logFrom } },
    sources,
  );
  const left =
    passedOver.length > 0 &&
    `An earlier attempt that did not finish, or other code, left ${listed(passedOver)}. That is not read.`;
  const hasCurves = await writeCurves(output, read.curves);
  // Half a run's values are no results.
  const { values, notes, files } = cell.pruned ? { ...noMetrics(), files: [] } : read;
  return {
    metrics: Object.fromEntries(values),
    metric_notes: [...(left ? [left] : []), ...notes],
    metric_sources: { digest: digest(sources), stale: [...stale] },
    also: [...files, ...(hasCurves ? [CELL_CURVES] : [])],
  };
}

/** The stored files of a cell that values may be read from. */
export function readablePaths({ files, metric_sources }: Manifest): string[] {
  return files
    .map(({ path }) => path)
    .filter((path) => path !== CELL_CURVES && !metric_sources?.stale.includes(path));
}

/**
 * Reads a stored cell's metrics again if the spec now asks for others, or release 0.1.0 cut them. So a
 * change of `metrics` costs no training. A cell that did not deliver a file that is now named is left out.
 */
export async function withCurrentMetrics(
  manifests: readonly Manifest[],
  sources: MetricSources,
  store: Pick<Store, "inCopies">,
): Promise<Manifest[]> {
  const wanted = digest(sources);
  const isCurrent = ({ metric_sources }: Manifest): boolean => metric_sources?.digest === wanted;
  const usable = manifests.filter(
    (manifest) =>
      isCurrent(manifest) ||
      sources.files.every((pattern) => matching(pattern, readablePaths(manifest)).length > 0),
  );
  const needed = (manifest: Manifest): string[] => {
    const paths = readablePaths(manifest);
    return [...new Set([...metricFiles(sources, paths), ...(sources.unit ? paths.filter(mayHoldRows) : [])])];
  };
  const reread = await store.inCopies(
    usable.filter((manifest) => !isCurrent(manifest)),
    needed,
    async (output, manifest): Promise<Manifest> => {
      const { values, notes } = await readCellMetrics({ output, paths: needed(manifest) }, sources);
      const metric_sources = { digest: wanted, stale: manifest.metric_sources?.stale ?? [] };
      return { ...manifest, metrics: Object.fromEntries(values), metric_notes: notes, metric_sources };
    },
  );
  return usable.map((manifest) => reread.get(manifest) ?? manifest);
}
