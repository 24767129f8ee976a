import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { DEFAULT_CONFIG } from "../../config/parse-config.ts";
import { MOST_JOBS } from "../../protocol/spec/stages.ts";
import { jobSchema } from "../state/run-state.ts";
import { initialState } from "../state/state.ts";
import { decodeRecord, encodeRecord, isCovered, NOTHING_COVERED } from "./record.ts";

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

test("as many rented jobs as an issue may have fit in a record beside the largest spec", () => {
  const hex = (length) => randomBytes(length / 2).toString("hex");
  const near = (base, spread) => base + Math.floor(Math.random() * spread);
  const jobs = Array.from({ length: MOST_JOBS }, (_, index) => {
    const time = () => near(1.8e9 + index * 5_000, 5_000) * 1_000;
    const comment = () => String(near(4e9 + index * 1e5, 1e5));
    const run = String(near(2e10 + index * 1e6, 1e6));
    const name = `epm-0123456789-7-${hex(8)}`;
    const terms = { provider: "runpod", shape: "eval", maxUsdPerHour: 4.5, storageUsd: 40, bootMinutes: 20 };
    return jobSchema.parse({
      ...{
        id: `7-${comment()}-${index}`,
        commit: "c0de".repeat(10),
        gpus: 1,
        wantedAt: time(),
        ended: true,
      },
      claim: { comment: comment(), run, at: time() },
      gpuHours: near(0, 1e5) / 1e4,
      allowance: { hours: Math.random(), extension: 0, sharedBy: 1 },
      host: { name, label: null },
      pod: {
        ...{ ...terms, keepHours: 2, estimate: Math.random(), name, stage: "gone" },
        ...{
          since: time(),
          idleSince: time(),
          billedAt: time(),
          hours: near(0, 1e4) / 1e3,
          usd: near(0, 1e4) / 100,
        },
        claim: { comment: comment(), run, at: time() },
      },
    });
  });
  const spec = randomBytes(12_000).toString("base64");
  const line = encodeRecord(recordWith({ jobs, keepFrom: [spec, ...jobs.map(({ id }) => id)] }));
  expect(line.length).toBeLessThan(46_000);
});
