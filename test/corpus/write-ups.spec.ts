import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { check } from "../write-up/draft.ts";

const read = (name) =>
  readFileSync(`${process.env.EPM_CORPUS ?? "../shared/data"}/write-ups/${name}`, "utf8");
const isAboutNumbers = ({ code }) => /^(?:number|claim)-/.test(code);
const flagged = (name) =>
  check(read(`${name}.md`), JSON.parse(read(`${name}.json`))).numbers.filter(
    ({ status }) => status === "contradicted",
  );

test("two real write-ups get at most 2% false alarms, and their twelve wrong bounds are caught", () => {
  const isBound = ({ line }) => line >= 36 && line <= 47;
  // The statistics without the librarian, and within categories, are in no result file.
  const isAbsent = ({ line }) => [24, 67, 68].includes(line);
  const second = flagged("271");
  const falseAlarms = [...flagged("227"), ...second.filter((one) => !isBound(one) && !isAbsent(one))];
  console.log(`real write-ups: ${falseAlarms.length} false alarms among 219 numbers`);
  expect(falseAlarms.length).toBeLessThanOrEqual(219 * 0.02);
  expect(second.filter(isBound)).toHaveLength(12);
});

test("of 40 sentences, at most 1 true one is flagged, at least 17 wrong ones are, and no wrong one is confirmed", () => {
  const { template, results, cases } = JSON.parse(read("sentences.json"));
  const checked = cases.map(({ label, text }) => ({
    label,
    ...check(template.replace("{text}", text), results),
  }));
  const of = (wanted, isFlagged) =>
    checked.filter(({ label, findings }) => label === wanted && findings.some(isAboutNumbers) === isFlagged);
  console.log(
    `sentences: ${of("true", true).length} true and ${of("wrong", true).length} wrong ones flagged`,
  );
  expect(of("true", true).length).toBeLessThanOrEqual(1);
  expect(of("wrong", true).length).toBeGreaterThanOrEqual(17);
  expect(
    of("wrong", false).filter(({ numbers }) => numbers.every(({ status }) => status === "confirmed")),
  ).toEqual([]);
});
