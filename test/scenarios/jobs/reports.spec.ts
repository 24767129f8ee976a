import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { git } from "../../../src/local/git-folder.ts";
import { layOut } from "../../../src/protocol/text/markdown.ts";
import { failOnce, isCommentPost } from "../../support/faults.ts";
import { test } from "../../support/lab.ts";
import { specBlock } from "../../support/texts.ts";

test("results show values, spread, criteria, hours and pinned figures, run after run", async ({ lab }) => {
  const run = `cd "$EPM_OUTPUT_DIR"; echo "{\\"score\\": $EPM_CELL_SEED}" > results.json; echo "<svg id='$EPM_JOB'/>" > "a (1).svg"`;
  const spec = specBlock({
    steps: { run },
    cells: { seed: [1, 3] },
    delivers: ["*.svg"],
    criteria: { score: ">= 2", absent: "< 1" },
  });
  const issues = [await lab.file(spec), await lab.file(spec)];
  await Promise.all(issues.map((issue) => issue.comment("approve")));
  await issues[0].runsEnded();
  for (const issue of issues) {
    const { body } = issue.markers("results")[0];
    const parts = [
      "| 2.0 ± 1.4 |",
      "| `score >= 2` | **not met** | 1 of 2 cells |",
      "0 of 2 cells; 2 without a value",
      "used of 1 approved",
    ];
    for (const part of parts) expect(body).toContain(part);
    const [, url] = /!\[.*\]\((\S+\/blob\/[0-9a-f]{40}\/\S+)\)/.exec(body);
    const figure = await fetch(url, { headers: { authorization: `token ${lab.world.tokens.stranger}` } });
    expect(await figure.text()).toContain(issue.runs[0].inputs.job);
    expect(issue.draft.row.body).toContain(url);
  }
  const published = await git(lab.local.repoFolder, "ls-tree", "-r", "--name-only", "epm-results");
  expect(published.match(/results\.json/g)).toHaveLength(2);
});

test("a 200 KB log of emoji and fences fits, stays inside its fence, and links to the whole", async ({
  lab,
}) => {
  const log = "🔥 loss nan ``` ````` ~~~\n```\n<!-- /epm:failure -->\n".repeat(4_000);
  await lab.push("main", { "log.txt": log });
  const issue = await lab.file(specBlock({ steps: { run: "cat log.txt; exit 1" } }));
  await issue.comment("approve");
  await issue.runsEnded();
  const { body } = issue.comments.find((row) => row.body.startsWith("<!-- epm:failure"));
  expect(Buffer.byteLength(body)).toBeLessThan(60_000);
  expect(body).not.toContain("\uFFFD");
  expect(layOut(body).lines.at(-1)).toEqual({ kind: "own", text: "<!-- /epm:failure -->" });
  expect(body).toContain(`The log is in [run ${issue.runs[0].id}]`);
  const whole = readFileSync(join(lab.local.dataFolder, "runs", String(issue.runs[0].id), "log"), "utf8");
  expect(whole.replaceAll("default | ", "").includes(log)).toBe(true);
});

test("a throttled result comment is posted once, and the job does not fail", async ({ lab }) => {
  const isResults = async (call) =>
    isCommentPost(call) && (await call.req.json()).body.startsWith("<!-- epm:results");
  const fault = failOnce(lab, isResults, { status: 403, headers: { "retry-after": "1" } });
  const issue = await lab.file();
  await issue.comment("approve");
  expect(await issue.runsEnded()).toBe("awaiting-promotion");
  expect([fault.fired, issue.markers("results").length, issue.runs[0].conclusion]).toEqual([
    true,
    1,
    "success",
  ]);
});
