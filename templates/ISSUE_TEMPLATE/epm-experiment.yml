name: Experiment
description: Propose a run. epm shows a plan, and nothing starts until a writer approves it.
labels: ["type:experiment"]
body:
  - type: textarea
    id: goal
    attributes:
      label: Goal
      description: What do you want to find out, and why?
    validations:
      required: true
  - type: textarea
    id: hypothesis
    attributes:
      label: Hypothesis
      description: What do you expect, and what result would show that you are wrong?
  - type: input
    id: parent
    attributes:
      label: Parent issue
      description: The experiment that this one follows from. epm compares their specs.
      placeholder: "#12"
  - type: textarea
    id: spec
    attributes:
      label: Run spec
      description: What to run. Leave it empty if a planner is to write it. Without `ref`, the code goes on the branch `issue-N` and is reviewed.
      render: yaml
      placeholder: |
        gpu_hours: 2
        ref: main
        steps:
          train: python3 train.py --seed "$EPM_CELL_SEED"
        cells: { seed: [1, 2] }
        delivers: [results.json]
