import { expect, test } from "vitest";
import { readExport } from "./export.ts";
import { replay } from "./replay.ts";

/** `code-review FAIL` is a marker with a verdict; a quoted line is a person's comment. */
function audit(history, labels = ["type:experiment"]) {
  const comments = history.split(", ").map((entry) => {
    const [kind, word] = entry.split(" ");
    const body = entry.startsWith("'")
      ? entry.slice(1, -1)
      : `<!-- epm:${kind} v1 -->\n${word ? `Verdict: ${word}` : "Cost: 2 GPU-hours"}`;
    return { author: { login: "someone" }, body: body.replace("epm:impl", "epm:experiment-implementation") };
  });
  const { status, findings, rounds } = replay(readExport(JSON.stringify({ number: 1, labels, comments })));
  return {
    status,
    findings: findings.map(({ comment, code }) => `${comment} ${code}`),
    rounds: rounds.map(({ outcome }) => outcome).join(),
  };
}

const START = "plan, 'approve'";
const FAILS = Array(3).fill("impl, code-review FAIL").join(", ");

test.each([
  [
    `${START}, impl, code-review PASS, launch, results, upload-verification PASS, done`,
    "done-experiment",
    [],
  ],
  ["launch", "running", ["1 no-approval", "1 no-review"]],
  ["plan, approval, plan, impl", "code-reviewing", ["4 no-approval"]],
  [`${START}, impl, code-review PASS, launch, failure, impl, launch`, "running", ["8 no-review"]],
  [`${START}, code-review PASS, impl, launch`, "running", ["5 no-review"]],
  [`${START}, ${FAILS}`, "blocked", []],
  [`${START}, ${FAILS}, impl, code-review PASS`, "running", ["9 past-cap"]],
  [`${START}, ${FAILS}, 'override-round-4', impl, code-review FAIL, impl`, "code-reviewing", ["12 past-cap"]],
  [`${START}, ${FAILS}, launch`, "running", ["9 past-cap", "9 no-review"]],
  [
    `${START}, impl, code-review PASS, upload-verification PASS, results, done`,
    "done-experiment",
    ["7 unverified-uploads"],
  ],
  [
    `${START}, impl, code-review PASS, results, upload-verification FAIL, analysis`,
    "awaiting-promotion",
    ["7 unverified-uploads"],
  ],
  [`${START}, impl, code-review PASS, launch, plan`, "plan-pending", []],
  ["plan, done, launch", "done-experiment", ["2 no-approval"]],
  ["plan, 'approve tomorrow', impl", "code-reviewing", ["3 no-approval"]],
  [
    `${START}, impl, code-review PASS, results, upload-verification PASS, results, done`,
    "done-experiment",
    ["8 unverified-uploads"],
  ],
  [
    `${START}, ${Array(3).fill("impl, code-review PASS, code-review-codex FAIL").join(", ")}, impl`,
    "code-reviewing",
    ["12 past-cap"],
  ],
])("%s", (history, status, findings) => {
  expect(audit(history)).toMatchObject({ status, findings });
});

test("the pool, shape and store that a plan names are taken to exist", () => {
  const spec = "gpu_hours: 1\nrunner: a\nshape: b\nsteps: { run: c }\ndelivers: [{ path: d, store: e }]";
  const comments = [{ body: `<!-- epm:plan -->\n\`\`\`yaml epm\n${spec}\n\`\`\`` }];
  expect(replay(readExport(JSON.stringify({ number: 1, comments }))).status).toBe("plan-pending");
});

test("a cap:5 label counts", () => {
  expect(audit(`${START}, ${FAILS}, impl`, ["cap:5"]).findings).toEqual([]);
});

test("a second reviewer is waited for only in the rounds that had one, and in the last", () => {
  const history = `${START}, impl, code-review FAIL, impl, code-review FAIL, code-review-codex FAIL, impl, code-review PASS`;
  expect(audit(history)).toMatchObject({ status: "code-reviewing", rounds: "fail,fail,open" });
});

test("a code change ends at done-impl, and its reviewer-verdict is its code review", () => {
  const history = `${START}, results, reviewer-verdict PASS, test-verdict PASS, done`;
  expect(audit(history, ["type:infra"])).toEqual({ status: "done-impl", findings: [], rounds: "pass,pass" });
  expect(audit(`${START}, results, test-verdict PASS`, ["type:infra"]).findings).toEqual(["4 no-review"]);
});
