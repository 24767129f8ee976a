import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { CONFIGS } from "./configs.ts";
import { historyOf, play } from "./history.ts";
import { MUTANTS, patched } from "./mutants.ts";
import { SHAPE } from "./shape.ts";
import { playTree } from "./tree.ts";

const SEED = 1;

/** The history that shares `shared` moves with the trunk of `tree`, played to the end. */
function finished(tree, shared, setting) {
  const history = historyOf(SEED, Math.round((tree + shared / SHAPE.trunkMoves) * SHAPE.treeSize));
  return { ...history, setting: { ...history.setting, ...setting }, finish: 1 };
}

test.each(CONFIGS.filter((_, index) => index % 2 === 0).map((config, tree) => [config, tree]))(
  "the promises hold through a history under the config %j",
  async (config, tree) => {
    const { sim } = await play(finished(tree, 25, { config }));
    expect(sim.breaches, String(sim.story)).toEqual([]);
  },
);

test("a history that starts from a checkpoint tells the same story as when it is played alone", async () => {
  const stories = [];
  for await (const { lab } of playTree(SEED, 0, 16)) stories.push(String(lab.sim.story));
  expect(new Set(stories).size).toBe(16);
  for (const index of [1, 9, 14, 15])
    expect(stories[index]).toBe(String((await play(historyOf(SEED, index))).sim.story));
});

test.each(["app", "actions"])(
  "the direct path and the wire tell the same story under the %s",
  async (host) => {
    const issues = [{ kind: "job", author: "stranger" }];
    const story = async (path) =>
      String((await play(finished(2, 0, { host, path, config: "", issues }))).sim.story);
    const direct = await story("direct");
    expect(direct).toContain("fault: ");
    expect(direct).toContain("starts training");
    expect(await story("wire")).toBe(direct);
  },
);

test("every mutant still fits the source, and one that does not is an error", () => {
  for (const patch of Object.values(MUTANTS).flat()) {
    const source = readFileSync(patch[0], "utf8");
    expect(patched(source, patch)).not.toBe(source);
    expect(() => patched("", patch)).toThrow("Update test/simulation/mutants.ts");
  }
});

test("the command says what a history is, and what it never reached", async () => {
  const args = ["--import", "tsx", "test/simulation/simulate.ts", "--count=3", "--workers=1"];
  const { stdout } = await promisify(execFile)(process.execPath, args);
  expect(stdout).toContain("histories share one trunk");
  expect(stdout).toMatch(/^notices \([1-9]\d* of \d\d\)\n[\s\S]*NEVER: /m);
  expect(stdout).toMatch(/^3 histories, of which 0 broke a promise/m);
});
