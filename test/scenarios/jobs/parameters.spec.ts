// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are bash's.
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../../support/lab.ts";

const SCRIPT = `import argparse, json, os
parser = argparse.ArgumentParser()
for name in ("model.lr", "prompt", "trainer.seed"):
    parser.add_argument("--" + name)
flags, overrides = parser.parse_known_args()
with open(os.environ["EPM_OUTPUT_DIR"] + "/seen.json", "w") as file:
    json.dump({**vars(flags), "overrides": overrides}, file)
`;

test("grids of dotted parameters reach a script whole, from branches with unusual names", async ({ lab }) => {
  const [ref, base, prompt] = ["lr=1e-4,bs=8", "feat/ünï", `it's "$HOME", a=b`];
  await lab.push(base, { "notes.txt": "base" });
  await lab.push(ref, { "train.py": SCRIPT });
  const issue = await lab.approve({
    ...{ ref, base, delivers: ["seen.json"] },
    steps: { run: 'python3 train.py "${EPM_FLAGS[@]}" "${EPM_OVERRIDES[@]}"; test -n "$EPM_CELL_MODEL_LR"' },
    cells: [
      { "model.lr": "-1e-4", prompt },
      { "model.lr": "1.10", "trainer.seed": [1, 2] },
    ],
    exclude: [{ "trainer.seed": 2 }],
  });
  expect(issue.markers("plan")[0].body).toContain(`\`${ref}\` at [`);
  await issue.comment(`/ready ${ref}`);
  await issue.comment("/review pass");
  expect(await issue.runsEnded()).toBe("interpreting");
  expect(issue.replies.map(({ body }) => body).join("\n")).toContain("/compare/feat%2F%C3%BCn%C3%AF...");
  expect(issue.replies.map(({ body }) => body).join("\n")).toContain(`The pull request for \`${ref}\` is #`);
  const seen = lab
    .filesUnder(lab.store)
    .filter((path) => path.endsWith("/seen.json"))
    .map((path) => JSON.parse(readFileSync(path, "utf8")));
  expect(seen.sort((a, b) => a["model.lr"] - b["model.lr"])).toEqual([
    {
      "model.lr": "-1e-4",
      prompt,
      "trainer.seed": null,
      overrides: ["model.lr=-1e-4", `prompt='it\\'s "$HOME", a=b'`],
    },
    { "model.lr": "1.10", prompt: null, "trainer.seed": "1", overrides: ["model.lr=1.10", "trainer.seed=1"] },
  ]);
});
