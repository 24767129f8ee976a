import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { hypothesisOf } from "../../pipeline/campaigns/entries.ts";
import { filedDigest } from "../../pipeline/campaigns/ledger-queries.ts";
import { emptyEntry } from "../../pipeline/state/campaign-state.ts";
import { MOST_EXPERIMENTS } from "../../protocol/campaigns/limits.ts";
import { pack } from "../../protocol/text/packed.ts";
import { ledgerTable } from "./ledger.ts";

let drawn = 0;
const hex = () => createHash("sha256").update(String(drawn++)).digest("hex");
const number = () => Number.parseInt(hex().slice(0, 13), 16) / 16 ** 13;
const id = () => String(Math.floor(3e9 + number() * 1e8));
const time = () => Math.floor(1.8e12 + number() * 1e9);
/** Chinese takes three bytes a character, and hardly packs. */
const words = (length) =>
  String.fromCodePoint(...Array.from({ length }, () => 0x4e00 + Math.floor(number() ** 3 * 3000)));
const label = () =>
  `model.optimizer.learning_rate=${number().toFixed(4)},data.mix=${hex().slice(0, 8)},trainer.warmup=9`;

function finding() {
  const [mean, sd, difference, low, high, pAdjusted] = Array.from({ length: 6 }, number);
  const names = { metric: "eval/accuracy", goal: "max", verdict: "better", arm: label(), against: label() };
  return { ...names, n: 5, mean, sd, difference, interval: [low, high], pAdjusted, isPostHoc: false };
}

function entry(issue, more) {
  const used = { hours: number(), usd: number() };
  return {
    ...emptyEntry(issue, time()),
    ...{ stage: "finished", seen: id(), results: id(), filed: filedDigest(issue), comparisons: 3 },
    reservations: [{ id: time(), hours: 2.5, usd: number(), used, isPresumed: false }],
    ...more,
  };
}

test("the fullest ledger fits in a record and on a card", () => {
  const issues = Array.from({ length: MOST_EXPERIMENTS }, (_, index) => 100 + index * 2);
  const entries = issues.flatMap((issue) => [
    entry(issue, {
      hypothesis: hypothesisOf({ title: words(200), body: "" }),
      finding: finding(),
      claim: issue + 1,
    }),
    entry(issue + 1, { confirms: { issue, commit: hex().slice(0, 40) } }),
  ]);
  const confirmations = entries.flatMap(({ issue, confirms, results }) =>
    confirms ? { issue, of: confirms.issue, results, finding: finding(), holds: false } : [],
  );
  const ledger = { ending: null, entries, confirmations };
  // The rest of the record, and what its comment says, need the remainder.
  expect(pack(ledger).length).toBeLessThan(44_000);
  expect(Buffer.byteLength(ledgerTable(ledger))).toBeLessThan(50_000);
});
