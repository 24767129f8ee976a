// The people's side of the demo.

export const TITLE = "Can a small network separate two spirals?";

export const GOAL =
  "Train a one-layer network on two spirals, with two seeds, and measure held-out accuracy.";

export const SPEC = `gpu_hours: 0.1
steps:
  train: python3 train.py --seed "$EPM_CELL_SEED"
  eval: python3 eval.py
cells: { seed: [42, 137] }
delivers: [results.json, model.json, boundary.svg]
criteria: { accuracy: ">= 0.95" }`;

export const ISSUE = `${GOAL}\n\n\`\`\`yaml epm\n${SPEC}\n\`\`\``;

/** Left waiting for approval, so that the dashboard's first visitor has something to do. */
export function followUp(parent: number, ref: string): { title: string; body: string } {
  const spec = SPEC.replace("\n", `\nref: ${ref}\n`).replace("137]", "137, 256, 1009]");
  return {
    title: "Does the spiral result hold with four seeds?",
    body: `Parent: #${parent}\n\nTwo seeds say little about the spread.\n\n\`\`\`yaml epm\n${spec}\n\`\`\``,
  };
}

export interface Attempt {
  readonly commit: string;
  /** Changes to the example's `settings.json`. Each flaw that a review names is really in them. */
  readonly settings: Readonly<Record<string, number>>;
  readonly review: string;
}

export const FAILING_ATTEMPTS: readonly Attempt[] = [
  {
    commit: "Try a wider network",
    settings: { hidden: 24, epochs: 2, test_points: 20, test_data_seed: 1 },
    review: "/review fail The test points use the training data's seed, so they are training points.",
  },
  {
    commit: "Hold the test points out",
    settings: { test_data_seed: 2 },
    review: "/review fail 20 test points cannot tell 90% from 99%.",
  },
  {
    commit: "Test on 1,000 points",
    settings: { test_points: 1000 },
    review: "/review fail It still trains for 2 epochs, left over from debugging.",
  },
];

export const PASSING_ATTEMPT: Attempt = {
  commit: "Train for 150 epochs",
  settings: { epochs: 150 },
  review: "/review pass",
};
