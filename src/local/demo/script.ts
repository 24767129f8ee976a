// The people's side of the demo.

export const TITLE = "Does a higher learning rate separate two spirals better?";

export const GOAL =
  "Train a one-layer network on two spirals, at two learning rates with three seeds each, and compare held-out accuracy.";

export const SPEC = `gpu_hours: 0.1
steps:
  train: python3 train.py "\${EPM_FLAGS[@]}"
  eval: python3 eval.py
cells: { lr: [0.05, 0.002], seed: [42, 137, 256] }
delivers: [results.json, model.json, boundary.svg]
metrics: [results.json, { log: 'epoch (?<epoch>\\d+): loss (?<train_loss>\\S+)' }]
compare: { metric: accuracy, goal: max, baseline: { lr: 0.002 } }
criteria: { comparison.better: ">= 1" }`;

export const ISSUE = `${GOAL}\n\n\`\`\`yaml epm\n${SPEC}\n\`\`\``;

/** Left waiting for approval, so that the dashboard's first visitor has something to do. */
export function followUp(parent: number, ref: string): { title: string; body: string } {
  const spec = SPEC.replace("\n", `\nref: ${ref}\n`).replace("256]", "256, 1009, 2027]");
  return {
    title: "Does the spiral result hold with five seeds?",
    body: `Parent: #${parent}\n\nThree seeds say little about the spread.\n\n\`\`\`yaml epm\n${spec}\n\`\`\``,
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
