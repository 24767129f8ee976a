import { readFile, realpath, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { execa } from "execa";
import { packagePath } from "../../install/package-root.ts";
import { forTerminal, showIssue } from "../conversation.ts";
import { type Demo, type Keep, type Print, withDemo } from "./demo.ts";

export const RECIPES: Readonly<Record<string, { title: string; goal: string }>> = {
  "marker-leakage": {
    title: "Does a marker trained under one persona leak to others?",
    goal: "Train a LoRA adapter to end one persona's answers with a marker, and count it under other personas.",
  },
  "answer-only": {
    title: "Must a rationale be trained on, or only seen?",
    goal: "Teach a wrong letter with the rationale in the loss, in the input only, or absent, and compare.",
  },
  "prompt-distillation": {
    title: "Can a prompt make a frozen model talk like a fine-tuned one?",
    goal: "Fine-tune a teacher's speaking style, then train a soft and a hard system prompt to imitate it.",
  },
};

const NEWS_EVERY = 15_000;

export async function recipeSpec(name: string, preset: string): Promise<string> {
  return readFile(packagePath(`action/python/epm_recipes/specs/${name}.${preset}.yml`), "utf8");
}

export async function playRecipe(name: string, print: Print, keep?: Keep): Promise<void> {
  const recipe = Object.hasOwn(RECIPES, name) ? RECIPES[name] : undefined;
  if (!recipe)
    throw new Error(`There is no recipe "${name}". Choose from: ${Object.keys(RECIPES).join(", ")}.`);
  print(`epm demo: the ${name} recipe, on a small language model that is downloaded once.
The people's lines are scripted. The bot, the job, the training and every number are real.
`);
  const play = async (demo: Demo): Promise<void> => {
    await installLibraries(demo);
    await demo.file(recipe.title, `${recipe.goal}\n\n\`\`\`yaml epm\n${await recipeSpec(name, "cpu")}\`\`\``);
    await demo.maintainer.comment(demo.issue, "approve");
    print(`The run takes some minutes. Its logs are under ${join(demo.local.dataFolder, "work")}.\n`);
    await followRun(demo);
    print(showIssue(await demo.promote()));
    await saveFigures(demo);
  };
  await withDemo(print, play, keep);
}

/** The spec's `setup` would do this too, but where nobody sees a long download or why it failed. */
async function installLibraries({ local }: Demo): Promise<void> {
  const link = join(local.dataFolder, "venv");
  const { failed } = await execa("python3", ["-B", "-m", "epm_recipes", "setup", "--link", link], {
    env: { PYTHONPATH: packagePath("action/python") },
    stdio: "inherit",
    reject: false,
  });
  if (failed)
    throw new Error("Could not set up the recipes. They need python3 3.11 or newer with pip, or uv.");
  // A job on another disk than the home folder moves its caches, and would install it all again.
  process.env.RECIPES_ENV = await realpath(link);
}

/** The job edits one progress comment in place, so a terminal gets its top whenever that changes. */
async function followRun(demo: Demo): Promise<void> {
  let shown = "";
  const timer = setInterval(() => {
    demo.showNews();
    const lines = forTerminal(markers(demo, "progress").at(-1) ?? "").split("\n");
    const headline = lines.slice(0, 2).join("  ").replace("## ", "");
    if (headline !== shown) demo.print(headline);
    shown = headline;
  }, NEWS_EVERY);
  await demo.expect("awaiting-promotion").finally(() => clearInterval(timer));
}

function markers({ local, issue }: Demo, kind: string): string[] {
  return local.world
    .timeline(issue)
    .flatMap((row) =>
      row.type === "commented" && row.body.startsWith(`<!-- epm:${kind} `) ? [row.body] : [],
    );
}

async function saveFigures(demo: Demo): Promise<void> {
  for (const { path, content } of await demo.figuresIn(markers(demo, "results").join("\n"))) {
    const file = join(demo.local.dataFolder, basename(path));
    await writeFile(file, content);
    demo.print(`A figure on the issue: ${file}`);
  }
}
