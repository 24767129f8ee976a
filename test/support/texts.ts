import { dump } from "js-yaml";
import { groupOverSeeds } from "../../src/protocol/results/run-results.ts";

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

export function resultsOf(metricsByArm, hours = 0.5) {
  const commit = "c".repeat(40);
  const cells = Object.entries(metricsByArm).map(([arm, metrics]) => ({
    name: `arm=${arm}`,
    parameters: { arm },
    commit,
    metrics,
  }));
  const groups = groupOverSeeds(cells);
  const gpuHours = { job: hours, used: hours, approved: 1 };
  return {
    commit,
    gpuHours,
    cellCount: cells.length,
    groupCount: groups.length,
    cells,
    groups,
    criteria: [],
    notRunCount: 0,
    notRun: [],
    inputs: [],
    published: null,
  };
}

/** What a job hands to its report. Its check found `findings`, among one file. */
export function outcomeOf({ findings = [], files = [], ...changes }) {
  return {
    ...{ host: { name: "box", label: null }, left: null, workFolder: "work", stores: ["a store"] },
    ...{ cellCount: 1, part: null, staged: null, cancelled: false, failure: null },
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
