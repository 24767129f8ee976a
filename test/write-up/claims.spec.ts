import { expect, test } from "vitest";
import { checkResult } from "../../src/write-up/check.ts";
import { Evidence } from "../../src/write-up/evidence.ts";
import { check, codes, draft } from "./draft.ts";
import { comparedTable } from "./sweep.ts";

const TABLE = comparedTable();
const PROBES = {
  probes: [
    { model: "tuned", passed: 31, total: 45, n: 45, rho: -0.61, p: 0.21 },
    { model: "plain", passed: 12, total: 45, n: 45, rho: -0.22, p: 0.003 },
  ],
};

test.each([
  "Adam reaches an accuracy of 0.91.",
  "Adam's mean accuracy is 91.0% ± 1.0% (N=3).",
  "Lion shows a gain of 1.0 points over the baseline.",
  "Adam beats SGD on accuracy.",
  "Adam is significantly better than the baseline, and is the best arm.",
  "Lion is not significantly better than SGD.",
  "Adam has lower loss than SGD.",
  "Adam's accuracy is 12% higher than SGD's.",
  "Adam improves accuracy by 10.0 points over SGD (95% CI 7.7 to 12.3, p < 0.001).",
  "An earlier pilot found 0.55 accuracy for Adam.",
])("true: %s", (body) => {
  expect(check(draft(body), TABLE).findings).toEqual([]);
});

test.each([
  ["Lion is 1.0 points worse than the baseline.", "claim-direction"],
  ["SGD beats Adam on accuracy.", "claim-direction"],
  ["SGD has lower loss than Adam.", "claim-direction"],
  ["Adam is {{ difference method=adam % }} worse than SGD.", "claim-direction"],
  ["Adam reaches an accuracy of 0.91 (N=5).", "claim-count"],
  ["Lion differs from the baseline (p < 0.05).", "claim-p-value"],
  ["Adam improves accuracy by 10.0% over SGD.", "claim-unit"],
  ["Lion's mean accuracy is 0.85.", "claim-mean"],
  ["Lion is significantly better than the baseline.", "claim-significant"],
  ["Lion is the best method.", "claim-best"],
])("%s fails as %s", (body, code) => {
  expect(codes(draft(body), TABLE)).toEqual([code]);
});

test.each([
  ["The tuned model passed 31 of 45 probes.", []],
  ["The tuned model passed 33 of 45 probes.", ["number-unsupported"]],
  ["The tuned model passed 31 of 40 probes.", ["number-unsupported"]],
  ["The plain model passed 31 of 45 probes.", ["number-unsupported"]],
  ["For the tuned model rho is -0.61 (p < 0.05).", ["claim-p-value"]],
  ["For the plain model rho is -0.22 (p < 0.01, N=45).", []],
])("%s gives %j", (body, expected) => {
  expect(codes(draft(body), PROBES)).toEqual(expected);
});

test.each([
  ["Adam reaches an accuracy of 0.91.", "confirmed"],
  ["One of the runs reached 0.85.", "unconfirmed"],
  ["Accuracy was 0.55 in #7.", "unconfirmed"],
  ["Adam reaches an accuracy of 0.81.", "contradicted"],
])("the number in %j is %s, and only strict fails an unconfirmed one", (body, status) => {
  const [usual, strict] = [false, true].map((strict) =>
    checkResult(draft(body), TABLE, { bannedPhrases: [], strict }),
  );
  expect(usual.numbers).toMatchObject([{ line: 11, status }]);
  expect([usual.verdict, strict.verdict]).toEqual([
    status === "contradicted" ? "FAIL" : "PASS",
    status === "confirmed" ? "PASS" : "FAIL",
  ]);
});

test("a hint offers values of the named metric only", () => {
  const [{ message }] = check(draft("Adam reaches an accuracy of 0.004."), TABLE).findings;
  expect(message).toMatch(/Nearest: 0\.9 /);
  expect(message).not.toMatch(/0\.003 \(|loss/);
});

test("a statistic in another file is traced beside the run's table", () => {
  const text = draft("The Spearman rho at layer 16 is -0.68.");
  const evidence = Evidence.ofFiles([
    ["table.json", TABLE],
    ["stats.csv", [{ layer: 16, spearman_rho: -0.684 }]],
  ]);
  expect([codes(text, TABLE), codes(text, evidence)]).toEqual([["number-unsupported"], []]);
});
