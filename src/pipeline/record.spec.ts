import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { DEFAULT_CONFIG } from "../config/parse-config.ts";
import { decodeRecord, encodeRecord, isCovered, NOTHING_COVERED } from "./record.ts";
import { initialState } from "./state.ts";

function recordWith(state) {
  const rules = DEFAULT_CONFIG;
  return {
    sequence: 1,
    covers: NOTHING_COVERED,
    outcomes: [],
    rules,
    state: { ...initialState(7), ...state },
  };
}

test("one record in two comments points at each, and changing a decoded one changes no other", () => {
  const body = encodeRecord(recordWith({ clarify: { verdict: "clear", comment: null, answered: false } }));
  decodeRecord({ id: "1", body }).state.status = "archived";
  expect(decodeRecord({ id: "1", body }).state).toMatchObject({
    status: "proposed",
    clarify: { comment: "1" },
  });
  expect(decodeRecord({ id: "2", body }).state.clarify.comment).toBe("2");
});

test("a record that no comment could hold is refused, with what to do", () => {
  const record = recordWith({ keepFrom: [randomBytes(50_000).toString("base64")] });
  expect(() => encodeRecord(record)).toThrow(/issue 7.*the limit is 64000.*new issue/);
});

test.each([
  ["9", "10", true],
  ["11", "10", false],
  ["9007199254740993", "9007199254740992", false],
])("comment %s is covered by a record that reaches %s: %s", (id, comment, covered) => {
  expect(isCovered({ type: "comment", id }, { ...NOTHING_COVERED, comment })).toBe(covered);
});
