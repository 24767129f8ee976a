// The people's side of the demo.

export const TITLE = "Can a small network separate two spirals?";

export const ISSUE = `Train a one-layer network on two spirals, with two seeds, and measure held-out accuracy.

\`\`\`yaml epm
gpu_hours: 0.1
steps:
  train: python3 train.py --seed "$EPM_CELL_SEED"
  eval: python3 eval.py
cells: { seed: [42, 137] }
delivers: [results.json, model.json, boundary.svg]
criteria: { accuracy: ">= 0.95" }
\`\`\``;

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
