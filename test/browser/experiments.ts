// Steps that print and report as a training script does, in no time.

const TRAIN = `
import json, math, os, random, time
env = os.environ
method, lr, seed = env["EPM_CELL_METHOD"], float(env["EPM_CELL_LR"]), int(env["EPM_CELL_SEED"])
random.seed(f"{method}{lr}{seed}")
top = (0.9 if method.endswith("adam") else 0.7) - 0.05 * abs(math.log10(lr) + 2) + random.gauss(0, 0.004)
with open(env["EPM_PROGRESS"], "a") as progress:
    for step in range(1, 21):
        loss = (1 - top) + 2 * math.exp(-step / 5) * random.uniform(0.9, 1.1)
        print(json.dumps({"step": step, "total": 20, "loss": loss, "val_accuracy": top * (1 - math.exp(-step / 4))}), file=progress)
json.dump({"accuracy": top, "loss": loss, "examples": 500}, open(env["EPM_OUTPUT_DIR"] + "/results.json", "w"))
`;

/** Two names that differ only at their end, where a chart would cut them. */
export const METHODS = ["a-long-name-of-an-optimiser-sgd", "a-long-name-of-an-optimiser-adam"];

export const SWEEP = {
  gpus_per_cell: 0,
  steps: { train: `python3 - <<'END'${TRAIN}END` },
  cells: { method: METHODS, lr: [0.0001, 0.01], batch: 32, seed: [1, 2] },
  compare: { metric: "accuracy", baseline: { method: METHODS[0], lr: 0.01 } },
};

/** Seed 2 prints its cause on line 6 of 405 and fails. Seed 3 stops at step 14 until `gate` exists. */
export function troubled(gate) {
  const script = `
if [ "$EPM_CELL_SEED" = 2 ]; then
  for line in $(seq 1 404); do if [ $line = 6 ]; then echo "warning: the <b>tokenizer</b> has no pad token"; else echo "batch $line"; fi; done
  echo "ValueError: the loss is not a number"; exit 1
fi
for step in $(seq 1 40); do
  echo "{\\"step\\": $step, \\"total\\": 40, \\"loss\\": $((100 - step))}" >> "$EPM_PROGRESS"
  if [ "$EPM_CELL_SEED$step" = 314 ]; then until [ -e "${gate}" ]; do sleep 0.1; done; fi
done
echo '{"score": 0.5}' > "$EPM_OUTPUT_DIR/results.json"`;
  return { gpus_per_cell: 0, steps: { train: script.trim() } };
}
