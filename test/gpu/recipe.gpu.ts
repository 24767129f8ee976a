import { execa } from "execa";
import { expect } from "vitest";
import { test } from "./lab.ts";

const SAVE_MODELS = "import pathlib, sys, recipe_tests.tiny as t; t.save_models(pathlib.Path(sys.argv[1]))";

const python = (...args) => execa("python3", args, { cwd: "action/python" });

test("a recipe goes from an issue to verified results, on a tiny random model", async ({ lab }) => {
  await python("-c", SAVE_MODELS, lab.folder);
  const changes = [`model=${lab.path("qwen2")}`, "dtype=bfloat16"].flatMap((change) => ["--set", change]);
  const { stdout } = await python(
    "-m",
    "epm_recipes",
    "spec",
    "marker-leakage",
    "--preset",
    "cpu",
    ...changes,
  );
  // python3 has the libraries already.
  const spec = stdout.replace(/^setup: .*\n/m, "");
  const issue = await lab.file(`\`\`\`yaml epm\n${spec}\n\`\`\``);
  await issue.comment("approve");
  await issue.runsEnded();
  expect(issue.markers("failure").map(({ body }) => body)).toEqual([]);
  expect(issue.markers("upload-verification")[0].attributes.verdict).toBe("PASS");
  expect(issue.markers("results")[0].body).toContain("implantation");
  expect(Number(issue.markers("results")[0].attributes.gpu_hours)).toBeGreaterThan(0);
});
