import { dump } from "js-yaml";

export interface Project {
  readonly paths: readonly string[];
  readonly ref: string;
  read(path: string): string;
}

interface Script {
  readonly path: string;
  readonly text: string;
}

/** The likeliest first. */
const TRAINING_NAMES = [/^train\./, /^(?:train|fine_?tun|sft|fit)/, /^(?:run|main|experiment)/, /train/];
const NOT_SCRIPTS =
  /(?:^|\/)(?:\.[^/]*|tests?|docs|node_modules|site-packages)\/|(?:^|\/)(?:test_[^/]*|setup|conftest|__init__)\.py$/;
const MOST_READ = 200;
const GPU_LIBRARIES = /\b(?:torch|jax|tensorflow|transformers|vllm|lightning|keras|cupy|cuda)\b/i;
/** These parsers make a flag of each field of TrainingArguments, so the script never spells one. */
const TRAINER_PARSER =
  /\b(?:HfArgumentParser|TrlParser)\([^)]{0,300}(?:TrainingArguments|(?:SFT|DPO|GRPO|KTO|RLOO|Reward)Config)\b/;
const OWN_VARIABLES = ["ARGS", "FLAGS"];
/** The first whose file exists. Steps find `.venv/bin` on their PATH. */
const SETUPS = [
  ["uv.lock", "uv sync --frozen"],
  ["requirements.txt", "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt"],
  ["pyproject.toml", "python3 -m venv .venv && .venv/bin/pip install -e ."],
] as const;

/** A spec to edit, from what the repository's files suggest. `notes` says what is a guess. */
export function startingSpec({ paths, ref, read }: Project): { yaml: string; notes: string[] } {
  const scripts = paths
    .filter((path) => /\.(?:py|sh)$/.test(path) && !NOT_SCRIPTS.test(path))
    .sort((a, b) => rankOf(a) - rankOf(b) || a.split("/").length - b.split("/").length || a.localeCompare(b))
    .slice(0, MOST_READ)
    .map((path) => ({ path, text: read(path) }));
  const train =
    scripts.find(({ path }) => rankOf(path) < TRAINING_NAMES.length) ??
    scripts.find(({ text }) => /EPM_OUTPUT_DIR/.test(text)) ??
    scripts.find(({ text }) => /__main__|argparse/.test(text)) ??
    scripts[0];
  const evaluate = scripts.find((one) => one !== train && /(?:^|\/)eval(?:uate)?\.(?:py|sh)$/.test(one.path));
  const steps = {
    train: commandOf(train ?? { path: "train.py", text: "" }),
    ...(evaluate && { eval: commandOf(evaluate) }),
  };
  const code = [train?.text, evaluate?.text, ...Object.values(steps)].join("\n");
  const [needsFile, setup] =
    SETUPS.find(
      ([file]) => paths.includes(file) && (file !== "pyproject.toml" || /^\[project\]/m.test(read(file))),
    ) ?? [];
  const variables = [...code.matchAll(/EPM_CELL_([A-Z]\w*)/g)].map(([, name = ""]) => name);
  const parameters = [...new Set(variables)]
    .filter((name) => !OWN_VARIABLES.includes(name))
    .map((name) => name.toLowerCase());
  const usesGpu = !train || GPU_LIBRARIES.test(code + (needsFile ? read(needsFile) : ""));
  const writesResults = code.includes("results.json");
  const scalar = (text: string): string => dump(text, { lineWidth: -1 }).trimEnd();
  const lines = [
    "gpu_hours: 0.1",
    `ref: ${scalar(ref)}`,
    !usesGpu && "gpus_per_cell: 0",
    setup && `setup: ${scalar(setup)}`,
    "steps:",
    ...Object.entries(steps).map(([name, command]) => `  ${name}: ${scalar(command)}`),
    parameters.length > 0 && "cells:",
    ...parameters.map((name) => `  ${name}: ${name === "seed" ? "[1, 2, 3]" : "[1]"}`),
    writesResults && "delivers: [results.json]",
  ];
  const guessed = parameters.filter((name) => name !== "seed");
  const notes = [
    "gpu_hours is a placeholder: put in what all the cells need together.",
    !train && "No script was found, so the command is a placeholder.",
    guessed.length > 0 && `The values of ${guessed.join(", ")} are placeholders.`,
    train && !parameters.includes("seed") && `${train.path} seems to take no seed, so there is one cell.`,
    !/EPM_OUTPUT_DIR/.test(code) &&
      "Only what a step writes to $EPM_OUTPUT_DIR is kept, so have it write there. Its metrics go in results.json.",
    !usesGpu && "No GPU library was found, so the cells get no GPU.",
  ];
  return {
    yaml: `${lines.filter(Boolean).join("\n")}\n`,
    notes: notes.filter((note) => typeof note === "string"),
  };
}

function rankOf(path: string): number {
  const rank = TRAINING_NAMES.findIndex((name) => name.test(path.slice(path.lastIndexOf("/") + 1)));
  return rank < 0 ? TRAINING_NAMES.length : rank;
}

function commandOf({ path, text }: Script): string {
  const quoted = /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
  const flag = (pattern: RegExp): string | undefined => pattern.exec(text)?.[1];
  const hasTrainerFlags = TRAINER_PARSER.test(text);
  const seed = hasTrainerFlags ? "--seed" : flag(/["'](--(?:random[-_])?seed)["']/);
  const output = hasTrainerFlags
    ? "--output_dir"
    : flag(/["'](--(?:out(?:put)?(?:[-_]?(?:dir|folder))?|(?:save|results?)[-_]dir))["']/);
  const isHydra = text.includes("@hydra.main");
  return [
    path.endsWith(".sh") ? "bash" : "python3",
    quoted,
    seed && `${seed} "$EPM_CELL_SEED"`,
    output && `${output} "$EPM_OUTPUT_DIR"`,
    isHydra && /\bseed\b/.test(text) && '++seed="$EPM_CELL_SEED"',
    isHydra && 'hydra.run.dir="$EPM_OUTPUT_DIR"',
  ]
    .filter(Boolean)
    .join(" ");
}
