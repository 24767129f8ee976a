import { readdirSync } from "node:fs";
import { execa } from "execa";
import { expect, test } from "vitest";
import { packagePath } from "../../install/package-root.ts";
import { findSpec } from "../../protocol/spec/find-spec.ts";
import { playRecipe, RECIPES, recipeSpec } from "./recipe.ts";

const shipped = Object.keys(RECIPES).flatMap((name) => ["cpu", "h100"].map((preset) => ({ name, preset })));
const parse = (yaml: string) => findSpec(`\`\`\`yaml epm\n${yaml}\`\`\``);

test("each recipe has a spec for a CPU and one for an H100, and there are no others", () => {
  expect(readdirSync(packagePath("action/python/epm_recipes/specs")).sort()).toEqual(
    shipped.map(({ name, preset }) => `${name}.${preset}.yml`).sort(),
  );
});

test.each(shipped)("the $preset spec of $name is valid", async ({ name, preset }) => {
  expect(parse(await recipeSpec(name, preset))).toMatchObject({ ok: true });
});

test("a spec printed with a setting is valid, and needs no library to print", async () => {
  const command = ["-BS", "-m", "epm_recipes", "spec", "marker-leakage", "--preset", "h100"];
  const { stdout } = await execa("python3", [...command, "--set", "marker=note: #1"], {
    cwd: packagePath("action/python"),
    stripFinalNewline: false,
  });
  expect(JSON.stringify(parse(stdout))).toMatch(/^{"ok":true.*train --preset h100 --set 'marker=note: #1'"/);
});

test("an unknown recipe is refused with the choices", async () => {
  await expect(playRecipe("constructor", () => {})).rejects.toThrow(
    /Choose from: marker-leakage, answer-only/,
  );
});
