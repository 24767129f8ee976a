import { mkdtemp, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { readMetrics } from "../../protocol/metrics/read-metrics.ts";
import { METRICS_LIMITS } from "../../protocol/metrics/values.ts";
import type { CellMetrics } from "../../protocol/results/table.ts";
import { decodeText } from "../../protocol/text/decode.ts";
import type { Manifest, Store } from "../stores/store.ts";

const RESULTS_FILE = "results.json";

/** The fields of a manifest that hold a cell's values. */
export interface ReadCell {
  readonly metrics: CellMetrics;
  readonly metric_notes: string[];
}

/** A file that cannot be read whole gives no values, and a note that says why. */
export async function readCellMetrics(output: string): Promise<ReadCell> {
  const file = join(output, RESULTS_FILE);
  const refused = (why: string): ReadCell => ({
    metrics: {},
    metric_notes: [`${RESULTS_FILE} was not read. ${why}`],
  });
  try {
    const found = await stat(file);
    if (!found.isFile()) return refused("It is not a file.");
    if (found.size > METRICS_LIMITS.bytes)
      return refused(`It is over ${METRICS_LIMITS.bytes / 1e6} MB, which is the most that epm reads.`);
    const read = readMetrics(RESULTS_FILE, decodeText(await readFile(file)));
    if (!read.ok)
      return refused(
        read.problems.map(({ line, message, fix }) => `Line ${line}: ${message} ${fix}`).join(" "),
      );
    return { metrics: Object.fromEntries(read.value.values), metric_notes: read.value.notes };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code === "ENOENT" ? { metrics: {}, metric_notes: [] } : refused(`The error was ${code ?? error}.`);
  }
}

/** Release 0.1.0 cut the metrics in a manifest, and wrote no notes. Those are read again, from the stored file. */
export async function withWholeMetrics(
  manifests: readonly Manifest[],
  store: Pick<Store, "fetch">,
  scratch: string,
): Promise<Manifest[]> {
  const isCut = ({ metric_notes, files }: Manifest): boolean =>
    metric_notes === undefined && files.some(({ path }) => path === RESULTS_FILE);
  if (!manifests.some(isCut)) return [...manifests];
  const copies = await mkdtemp(join(scratch, "metrics-"));
  const copyOf = ({ folder }: Manifest): string => join(copies, folder);
  try {
    await store.fetch(
      manifests
        .filter(isCut)
        .map((manifest) => ({ manifest, into: copyOf(manifest), paths: [RESULTS_FILE] })),
    );
    const whole: Manifest[] = [];
    for (const manifest of manifests)
      whole.push(isCut(manifest) ? { ...manifest, ...(await readCellMetrics(copyOf(manifest))) } : manifest);
    return whole;
  } finally {
    await rm(copies, { recursive: true, force: true });
  }
}
