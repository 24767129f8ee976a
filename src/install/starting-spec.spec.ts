import { expect, test } from "vitest";
import { checkBlock } from "../protocol/spec/check-spec.ts";
import { startingSpec } from "./starting-spec.ts";

test.for([
  { what: "nothing", files: {}, spec: { steps: { train: "python3 train.py" } }, note: "No script" },
  {
    what: "argparse, beside a test",
    files: {
      "tests/train.py": "",
      "src/train_lora.py": 'import torch\np.add_argument("--seed")\np.add_argument("--output_dir")',
      "requirements.txt": "torch",
    },
    spec: {
      gpus_per_cell: 1,
      setup: expect.stringContaining("-r requirements.txt"),
      steps: { train: 'python3 src/train_lora.py --seed "$EPM_CELL_SEED" --output_dir "$EPM_OUTPUT_DIR"' },
      cells: { seed: ["1", "2", "3"] },
    },
    note: "gpu_hours",
  },
  ...["HfArgumentParser(Seq2SeqTrainingArguments)", "TrlParser((ScriptArguments, SFTConfig))"].map(
    (what) => ({
      what,
      files: { "train.py": what },
      spec: { steps: { train: 'python3 train.py --seed "$EPM_CELL_SEED" --output_dir "$EPM_OUTPUT_DIR"' } },
      note: "gpu_hours",
    }),
  ),
  {
    what: "a parser that is not given Trainer's arguments",
    files: { "train.py": "HfArgumentParser(Own)\nTrainingArguments(seed=1)" },
    spec: { steps: { train: "python3 train.py" } },
    note: "no seed",
  },
  {
    what: "Hydra and uv",
    files: {
      "main.py": "@hydra.main()\ndef main(cfg): cfg.seed",
      "uv.lock": "",
      "pyproject.toml": "[project]",
    },
    spec: { setup: "uv sync --frozen", steps: { train: expect.stringContaining('++seed="$EPM_CELL_SEED"') } },
    note: "No GPU library",
  },
  {
    what: "epm's own variables, in a file with an odd name",
    files: { "it's #1: a.sh": 'echo $EPM_CELL_LR > "$EPM_OUTPUT_DIR/results.json"' },
    spec: { steps: { train: "bash 'it'\\''s #1: a.sh'" }, cells: { lr: ["1"] }, delivers: ["results.json"] },
    note: "The values of lr",
  },
])("a repository with $what gets a valid spec", ({ files, spec, note }) => {
  const { yaml, notes } = startingSpec({
    paths: Object.keys(files),
    read: (path) => files[path],
    ref: "1.10",
  });
  expect(checkBlock({ source: yaml, firstLine: 1 })).toMatchObject({
    value: { spec: { ...spec, ref: "1.10" } },
  });
  expect(notes.join()).toContain(note);
});
