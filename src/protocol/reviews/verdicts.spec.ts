import { expect, test } from "vitest";
import { parseMarkers } from "../comments/markers.ts";
import { readVerdict } from "./verdicts.ts";

const read = (tag, body) => readVerdict(parseMarkers(`<!-- epm:${tag} -->\n${body}`)[0])?.word ?? null;

test.each([
  ["**Verdict:** PASS with CONCERNS", "PASS"],
  ["verdict: ✅ passed", "PASS"],
  ["Claude verdict: PASS\nVerdict: FAIL", "FAIL"],
  ["Verdict: FAIL\n**Binding verdict:** PASS", "PASS"],
  ["> Verdict: PASS\n\n```\nVerdict: PASS\n```\n\n| Verdict: PASS |\n\nVerdict: FAIL", "FAIL"],
  ["**FAIL**\nThe mask is off by one.", "FAIL"],
  ["## Review — CONCERNS\nTests: FAIL", "CONCERNS"],
  ["# Review: Fail fast on empty shards\nVerdict: PASS", "PASS"],
  ["Verdict: FAIL → fixed → PASS", "PASS"],
  ["Verdict: FAIL (one fix → PASS)", "FAIL"],
  ["Verdict: FAIL → PASS if the seed is set", "FAIL"],
  ["Verdict: PASS → go on to the run", "PASS"],
  ["Verdict: FAIL -> pass --seed to the trainer", "FAIL"],
  ["Verdict: FAIL → PASS (if the seed is set)", "FAIL"],
  ["Verdict: PASS ✅ (round 1) → re-tested on the box → FAIL on re-run", "FAIL"],
  ["Verdict: PASS, concerns noted below", "PASS"],
  ["- one\n- two\n**Verdict:** FAIL", "FAIL"],
  ["## Review — pass 2: FAIL", "FAIL"],
  ["## Review — Tests: PASS, Verdict: FAIL", "FAIL"],
  ["**Concerns:**\n- a leak", null],
  ["Passed: 380", null],
  ["### Concerns\n\n1. It crashes.", null],
  ["## ❌ FAIL\nVerdict: PASS", null],
  ["It`s broken\nVerdict: FAIL", "FAIL"],
  ["## Verdict\n\nPASS_WITH_CONCERNS", "PASS"],
  ["Verdict: PASS\n**Binding verdict (round 3):** FAIL", "FAIL"],
  ["Verdict: PASS ✅ / FAIL ❌", null],
  ["Verdict: [ ] PASS [x] FAIL", null],
  ["Verdict: PASS — not yet", null],
  ["## Review — FAIL on two blockers\nVerdict: PASS", null],
  ["Pass the seed to the loader.", null],
  ["Verdict: NOT PASS", null],
  ["Verdict: PASS is not warranted", null],
  ["Verdict: ~~PASS~~", null],
  ["Verdict: PASS / FAIL", null],
  ["Verdict: [PASS | CONCERNS | FAIL]", null],
  ["## Review: FAIL\nVerdict: PASS", null],
  ["Verdict: RUN", null],
  ["Looks good to me.", null],
])("a code review that says %j is %s", (body, word) => {
  expect(read("code-review v1", body)).toBe(word);
});

test("an attribute outranks the text, and a second reviewer shares the vocabulary", () => {
  expect(read("code-review-codex v1 verdict=FAIL", "Verdict: PASS")).toBe("FAIL");
});

test.each([
  ["All clear.", "CLEAR"],
  ["## Notes\nThere are no blocking ambiguities. Shall I go on?", "CLEAR"],
  ["Which checkpoint?", "BLOCKING"],
  ["It is not all clear yet. Which checkpoint?", "BLOCKING"],
  ["## 2 blocking questions\nOn the data side, all clear.", "BLOCKING"],
  ["1. Seeds: resolved.\n2. Which model?", "BLOCKING"],
  ["Blocking: which model?\n\nNo other blocking ambiguities.", "BLOCKING"],
  ["## Resolved 2 of 3, 1 blocking", "BLOCKING"],
  ["No blocking ambiguities, but two minor notes.", "CLEAR"],
  ["Blocking ambiguities: none", "CLEAR"],
  ["I read it.", null],
])("a clarifier that says %j is %s", (body, word) => {
  expect(read("clarify", body)).toBe(word);
});
