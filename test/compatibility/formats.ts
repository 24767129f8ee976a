import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cellCurvesSchema } from "../../src/protocol/metrics/curves.ts";
import { tableSchema } from "../../src/protocol/results/table.ts";
import { provenanceSchema } from "../../src/runner/logs/provenance.ts";
import { manifestSchema } from "../../src/runner/stores/store.ts";

const STORE_FILES = [
  [/\.manifest\.json$/, manifestSchema],
  [/\/table-[^/]+\.json$/, tableSchema],
  [/\/\.epm-curves\.json$/, cellCurvesSchema],
  [/\.provenance\.json$/, provenanceSchema],
];

function jsonFiles(folder, pattern) {
  const paths = readdirSync(folder, { recursive: true }).filter((path) => pattern.test(path));
  return paths.map((path) => JSON.parse(readFileSync(join(folder, path), "utf8")));
}

/** Each of epm's own files in a release's store, as it was written and as this version reads it. */
export function storeReadings(release) {
  return STORE_FILES.flatMap(([pattern, schema]) =>
    jsonFiles(join(release, "app/store"), pattern).map((written) => ({
      written,
      read: schema.parse(written),
    })),
  );
}

/** The formats that came after 0.1.0 and that a release lacks. Their checks would pass on nothing. */
export function missingFormats(release) {
  const issues = Object.values(jsonFiles(join(release, "app"), /^reads-as\.json$/)[0]);
  const samples = Object.values(jsonFiles(join(release, "samples"), /^reads-as\.json$/)[0]);
  const tables = issues.flatMap(({ tables = [] }) => tables);
  const stored = storeReadings(release).map(({ written }) => written);
  const held = {
    "table of results": tables.some((one) => one?.table) && stored.some(({ cells }) => cells),
    comparison: tables.some((one) => one?.table.comparison),
    curves: tables.some((one) => one?.curves) && stored.some(({ curves, cells }) => curves && !cells),
    "finished cells": issues.some(({ finished }) => finished?.length),
    costs: issues.some(({ costs }) => costs?.length),
    progress: issues.some(({ progress }) => progress?.length),
    "filled reference": issues.some(({ references }) => references?.some(({ shown }) => shown)),
    "campaign's record": issues.some(({ state }) => state?.ledger),
    "member's record": issues.some(({ state }) => state?.membership),
    "steps in a manifest": stored.some(({ done }) => done),
    "steps on a runner": jsonFiles(join(release, "app/data/work"), /\.attempt\.json$/).some(
      ({ done }) => done,
    ),
    "verdict of pruning": stored.some(({ pruned }) => pruned) && stored.some(({ curve }) => curve),
    provenance: stored.some(({ log }) => log),
    "sampled points": samples.some(({ samples, drawn }) => samples && drawn),
  };
  return Object.keys(held).filter((format) => !held[format]);
}
