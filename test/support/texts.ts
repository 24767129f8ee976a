import { dump } from "js-yaml";
import { replaceReferences } from "../../src/protocol/references/syntax.ts";
import { encodeTable } from "../../src/protocol/results/table.ts";
import { markerResults } from "../../src/protocol/results/write-results.ts";

export const WRITE_RESULT = `echo '{"score": 0.5}' > "$EPM_OUTPUT_DIR/results.json"`;

export function specBlock(spec = {}) {
  const whole = {
    gpu_hours: 1,
    ref: "main",
    steps: { run: WRITE_RESULT },
    delivers: ["results.json"],
    ...spec,
  };
  return `\`\`\`yaml epm\n${dump(whole, { skipInvalid: true, lineWidth: -1 })}\`\`\``;
}

export function marker(kind, body = "", tag = "v1") {
  return `<!-- epm:${kind} ${tag} -->\n${body}\n<!-- /epm:${kind} -->`;
}

const COMMIT = "c".repeat(40);

/** Each of `rows` has parameters and metrics, and whatever else differs from a finished cell. */
export function tableOf(rows, criteria = {}) {
  const cells = rows.map((row) => ({
    name: Object.entries(row.parameters)
      .map((pair) => pair.join("="))
      .join(","),
    ...{ stage: null, commit: COMMIT, state: "finished", metrics: {} },
    ...row,
  }));
  return { format: 2, commit: COMMIT, criteria, gated: [], cells };
}

/** What the marker of a run with that table hides. */
export function hiddenOf(table, hours = 0.5) {
  const gpuHours = { job: hours, used: hours, approved: 1 };
  return markerResults({ commit: COMMIT, gpuHours, inputs: [], published: null }, table, encodeTable(table));
}

export function resultsOf(metricsByArm, hours = 0.5) {
  const rows = Object.entries(metricsByArm).map(([arm, metrics]) => ({ parameters: { arm }, metrics }));
  return hiddenOf(tableOf(rows), hours);
}

/** What a job hands to its report. Its check found `findings`, among one file. */
export function outcomeOf({ findings = [], files = [], ...changes }) {
  return {
    ...{ host: { name: "box", label: null }, left: null, workFolder: "work", stores: ["a store"] },
    ...{ cellCount: 1, part: null, staged: null, cancelled: false, failure: null, warnings: [] },
    verification: { fileCount: 1, bytes: 1, findingCount: findings.length, findings, indexes: [], files },
    ...changes,
  };
}

export function optionsBlock(options) {
  return `\`\`\`yaml epm\n${dump({ options })}\`\`\``;
}

/** Under Actions, the engine and the jobs post as one bot. */
export function isByEngine({ actor, body }) {
  return (
    actor === "epm[bot]" ||
    (actor === "github-actions[bot]" && !/^<!-- epm:.* job=|^Another run had/.test(body))
  );
}

/** As GitHub shows it: with each reference's value, and not the reference. */
export function visible(text) {
  return replaceReferences(text, ({ shown }) => shown);
}
