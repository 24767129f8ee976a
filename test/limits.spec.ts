import { createHash } from "node:crypto";
import { expect, vi } from "vitest";
import { readAnswer } from "../src/agents/answers.ts";
import { parseConfig } from "../src/config/parse-config.ts";
import { eventsOfComment } from "../src/pipeline/history/read-comment.ts";
import { parseMarkers } from "../src/protocol/comments/markers.ts";
import { findOptions } from "../src/protocol/comments/options.ts";
import { partOf } from "../src/protocol/comments/parts.ts";
import { parseProposals } from "../src/protocol/comments/proposals.ts";
import { findSpec } from "../src/protocol/spec/find-spec.ts";
import { pack, unpack } from "../src/protocol/text/packed.ts";
import { loadYaml } from "../src/protocol/text/yaml.ts";
import { test } from "./support/lab.ts";
import { contextOf } from "./support/sitting.ts";
import { marker, optionsBlock, specBlock } from "./support/texts.ts";

// The rows of docs/reference/run-spec.md, each at its limit and one past it.

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const named = (count, value) => Object.fromEntries(times(count, (index) => [`n${index}`, value]));
const spec = (keys) => findSpec(specBlock(keys));
const stages = (list) =>
  spec({
    steps: undefined,
    stages: list.map((own, index) => ({ name: `s${index}`, steps: { run: "a" }, ...own })),
  });
const seeds = (count) => ({ cells: { seed: times(count, String) } });

test.for([
  [
    "bytes of YAML",
    64_000,
    (size) => parseConfig("#".repeat(size)),
    /64001 bytes.*limits are 64000.*Shorten/,
  ],
  ["lines of YAML", 4_000, (size) => parseConfig(times(size, () => "#").join("\n")), /4001 lines.*Shorten/],
  [
    "aliases",
    100,
    (size) => loadYaml(`a: &a x\nb: [${times(size, () => "*a")}]`),
    /100.*Write the values out/,
  ],
  ["levels", 20, (size) => loadYaml(`${"[".repeat(size - 2)}x${"]".repeat(size - 2)}`), /at most 20 deep/],
  ["stages", 20, (size) => stages(times(size, () => ({}))), /1 to 20 stages/],
  ["variants", 10, (size) => spec({ variants: named(size, null) }), /1 to 10 variants/],
  ["machines", 32, (machines) => spec({ machines, ...seeds(40) }), /1 to 32/],
  [
    "cells",
    10_000,
    (size) => stages([{ cells: { a: times(99, String), b: times(100, String) } }, seeds(size - 9_900)]),
    /over 10,000 cells.*Split/,
  ],
  ["options", 10, (size) => findOptions(optionsBlock(named(size, "retry"))), /at most 10 options/],
  [
    "characters of an option",
    300,
    (size) => findOptions(optionsBlock({ a: "accept: ".padEnd(size, "x") })),
    /300 characters/,
  ],
])("%s: %i are read, and one more is refused with a line and a fix", ([, limit, read, words]) => {
  expect(read(limit).problems).toBeUndefined();
  const [{ line, message, fix }] = read(limit + 1).problems;
  expect([line > 0, `${message} ${fix}`]).toEqual([true, expect.stringMatching(words)]);
});

test("a spec that does not compress to 12,000 bytes is refused", () => {
  const noise = (bytes) => createHash("shake256", { outputLength: bytes }).digest("base64");
  expect(spec({ setup: noise(11_500) }).ok).toBe(true);
  expect(spec({ setup: noise(12_000) }).problems[0].message).toContain("compress to 12000 bytes");
});

test("a product of 10^40 cells is refused without being listed", () => {
  const cells = Object.fromEntries(times(40, (index) => [`n${index}`, times(10, String)]));
  expect(spec({ cells }).problems[0].message).toContain("the limit is 10,000");
});

test.for([
  ["commands", (index) => `/extend ${index}`],
  ["markers", () => marker("note")],
])("a comment's first 10 %s count", ([, text]) => {
  const comment = { id: "1", actor: { login: "writer" }, edit: null, body: times(11, text).join("\n") };
  expect(eventsOfComment(comment)).toHaveLength(10);
});

test("a marker's first 20 follow-ups count", () => {
  const proposals = parseProposals(times(21, (index) => `### ${index + 1}. Idea`).join("\n"));
  expect(proposals.at(-1).index).toBe(20);
});

test("a marker has at most 999 parts", () => {
  const partIn = (tag) => partOf(parseMarkers(marker("plan", "Text", `v1 part=${tag}`))[0]);
  expect([partIn("1/999"), partIn("1/1000")]).toEqual([{ index: 1, total: 999 }, null]);
});

test("an agent's answer has at most 120,000 bytes", () => {
  const answer = (bytes) => readAnswer("Verdict: PASS\n".padEnd(bytes, "x"), contextOf("code-review"));
  expect(answer(120_000).draft.kind).toBe("code-review");
  expect(() => answer(120_001)).toThrow("longer than 120000 bytes. Shorten it.");
});

test("what unpacks to over 4 MiB is not read", () => {
  const roundTrip = (bytes) => unpack(pack("x".repeat(bytes - 2)))?.length;
  expect([roundTrip(2 ** 22), roundTrip(2 ** 22 + 1)]).toEqual([2 ** 22 - 2, undefined]);
});

test("an approval has at most 30 drops", async ({ onDisk }) => {
  const issue = await onDisk.approve(seeds(40));
  for (const first of [0, 10, 20])
    await issue.comment(times(10, (index) => `/drop seed=${first + index}: diverged`).join("\n"));
  expect(issue.replies.map(({ body }) => body).join()).not.toContain("too-many-drops");
  await issue.comment("/drop seed=30: diverged");
  expect(issue.reply).toMatch(/31st drop.*make a new plan/);
});

test("on an issue that is full of comments nothing starts, and the log says why", async ({ onDisk }) => {
  const issue = await onDisk.file();
  const webhooks = vi.spyOn(onDisk.world, "emit").mockReturnValue(true);
  for (let count = issue.comments.length; count < 2_499; count++)
    onDisk.world.addComment("stranger", issue.number, "Me too.");
  webhooks.mockRestore();
  await issue.comment("approve");
  await onDisk.local.stop();
  expect([issue.status, issue.runs]).toEqual(["plan-pending", []]);
  expect(onDisk.errors.splice(0)[0]).toContain("more than 2500 comments");
});
