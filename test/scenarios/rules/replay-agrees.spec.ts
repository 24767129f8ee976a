import { expect } from "vitest";
import { readExport } from "../../../src/replay/export.ts";
import { replay } from "../../../src/replay/replay.ts";
import { test } from "../../support/lab.ts";
import { marker, specBlock } from "../../support/texts.ts";

const verdict = (kind, word) => marker(kind, `Verdict: ${word}`);
const job = (kind, attributes?) => (issue) => issue.jobSays(kind, attributes);
const ready = (issue) => issue.submit();
const ends = (issue) => issue.endRun("failure");
const RUN = [job("launch"), job("results"), job("upload-verification", "verdict=PASS"), ends];
const FAILED_ROUND = [ready, "/review fail no"];

const SCENARIOS = {
  "merged code": { body: specBlock(), moves: ["approve", ...RUN, "promote"] },
  "a cap and an override": {
    body: specBlock({ ref: undefined }),
    moves: [
      "approve",
      ...FAILED_ROUND,
      ...FAILED_ROUND,
      ...FAILED_ROUND,
      "override-round-4",
      ready,
      "/review pass",
      ...RUN,
    ],
  },
  "failures, abort and retry": {
    body: specBlock({ gpu_hours: 30 }),
    moves: [
      ...["approve-large", job("launch"), job("failure", "failure_class=infra"), ends, "abort", "retry"],
      ...[
        job("launch"),
        job("failure", "failure_class=code"),
        ends,
        ready,
        "/review pass",
        ...RUN,
        "archive",
      ],
    ],
  },
  "two reviewers and a write-up, by hand": {
    body: "By hand.",
    roles: [
      "gate",
      "lit-review",
      "code-review-codex",
      "interpretation",
      "interp-critique",
      "reviewer-verdict",
    ],
    moves: [
      ...[
        verdict("gate", "SKIP"),
        "override-gate",
        marker("plan", "no GPU"),
        verdict("lit-review", "APPROVE"),
        "approve",
        ready,
      ],
      ...[
        verdict("code-review", "PASS"),
        verdict("code-review-codex", "FAIL"),
        verdict("code-review-reconcile", "PASS"),
      ],
      ...[
        marker("results"),
        verdict("upload-verification", "PASS"),
        marker("analysis"),
        verdict("interp-critique", "REVISE"),
      ],
      ...[
        marker("analysis"),
        verdict("interp-critique", "PASS"),
        verdict("reviewer-verdict", "PASS"),
        "promote",
      ],
    ],
  },
  "a code change": {
    body: "Tidy up.",
    labels: ["type:infra"],
    roles: ["test-verdict"],
    moves: [
      marker("plan", "no GPU"),
      "approve",
      marker("results"),
      "/review pass",
      verdict("test-verdict", "PASS"),
    ],
  },
};

test.for(Object.entries(SCENARIOS))(
  "replay gives the live statuses, and no findings, for %s",
  async ([, scenario], { parked }) => {
    const { body, labels, roles = [], moves } = scenario;
    parked.configure({ roles: Object.fromEntries(roles.map((role) => [role, "manual"])) });
    const issue = await parked.file(body, { labels });
    const live = [];
    for (const move of [() => {}, ...moves]) {
      await (typeof move === "string" ? issue.comment(move) : move(issue));
      live.push({ comment: issue.comments.length, status: issue.status });
    }
    const comments = issue.comments.map((row) => ({ author: { login: row.actor }, body: row.body }));
    const audit = replay(readExport(JSON.stringify({ number: 1, body, labels: issue.labels, comments })));
    expect(live.map(({ comment }) => audit.steps[comment - 1])).toMatchObject(live);
    expect(audit.findings).toEqual([]);
  },
);
