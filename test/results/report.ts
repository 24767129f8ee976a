import { outcomeMarkers } from "../../src/messages/runs/job-reports.ts";
import { Links } from "../../src/messages/text/format.ts";
import { readMetrics } from "../../src/protocol/metrics/read-metrics.ts";
import { readResults } from "../../src/protocol/results/read-results.ts";
import { hiddenResults } from "../../src/protocol/results/run-results.ts";
import { encodeTable } from "../../src/protocol/results/table.ts";
import { checkResult } from "../../src/write-up/check.ts";
import { factSheet } from "../../src/write-up/draft/fact-sheet.ts";
import { Evidence } from "../../src/write-up/evidence.ts";
import { hiddenOf, outcomeOf, tableOf, visible } from "../support/texts.ts";

const URL = "https://github.com/lab/repo/issues/1";

/** Takes cells from the text of their `results.json` to the comment, the draft and its check. */
export function reportOn(
  cells,
  { criteria = {}, isPushed = true, more = {}, comparison = () => undefined } = {},
) {
  const rows = cells.map(({ file, ...row }) => ({
    ...row,
    metrics: file ? Object.fromEntries(readMetrics("results.json", file).value.values) : {},
  }));
  const bare = tableOf(rows, criteria);
  const table = { ...bare, ...more, comparison: comparison(bare.cells) };
  const published = isPushed ? { commit: "d".repeat(40), results: "1/results.json", figures: [] } : null;
  const outcome = outcomeOf({ results: { ...hiddenOf(table), published }, cellCount: cells.length });
  const [{ body }] = outcomeMarkers(outcome, { job: "1-1-1", run: "1" }, new Links(URL));
  const file = Buffer.from(encodeTable(table));
  const results = readResults(hiddenResults(body), () => file);
  const draft = factSheet({
    ...{ issue: { number: 1, title: "A sweep", url: URL }, parent: null, supersedes: [], results },
    ...{ spec: { steps: { train: "train" }, cells: {}, delivers: [] }, comments: {} },
  });
  const check = draft && checkResult(draft, Evidence.ofResults(results), { bannedPhrases: [], strict: true });
  return {
    comment: body.replace(/<!--.*-->/g, ""),
    draft: draft && visible(draft),
    findings: check?.findings,
    results,
  };
}

export function sweep(arms, seeds, metricsOf, name = "arm") {
  return arms.flatMap((arm) =>
    seeds.map((seed) => ({
      parameters: { [name]: String(arm), seed: String(seed) },
      file: JSON.stringify(metricsOf(arm, seed)),
    })),
  );
}
