import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../support/lab.ts";

// The one real job that `npm test` runs. The others are in jobs/.

test("the example project goes from its README's spec to verified results", async ({ lab }) => {
  const issue = await lab.file(readFileSync("fixtures/example/README.md", "utf8"));
  await issue.comment("approve");
  await issue.runsEnded();
  await issue.comment("promote");
  expect(issue.status).toBe("done-experiment");

  const stored = lab.filesUnder(lab.store).filter((path) => path.endsWith("/results.json"));
  expect(stored).toHaveLength(2);
  for (const path of stored) {
    const { accuracy } = JSON.parse(readFileSync(path, "utf8"));
    expect(accuracy).toBeGreaterThan(0.9);
    expect(issue.markers("results")[0].body).toContain(`| ${accuracy} |`);
    expect(issue.markers("upload-verification")[0].body).toContain(
      createHash("sha256").update(readFileSync(path)).digest("hex"),
    );
  }
  expect(issue.comments.filter(({ actor }) => actor.endsWith("[bot]")).length).toBeLessThanOrEqual(14);
});
