gpu_hours: 132
ref: main
setup: |
  test -n "$ANTHROPIC_API_KEY" || { echo "The judge needs ANTHROPIC_API_KEY in the pool's secrets."; exit 65; }
  python3 -m epm_recipes setup --link .venv
stages:
  - name: teacher
    steps:
      teacher: >-
        python3 -m epm_recipes prompt-distillation teacher --preset h100
      reference: >-
        python3 -m epm_recipes prompt-distillation reference --preset h100
    # With a teacher of your own, no adapter is trained: take it out of this list.
    delivers: ["*.json", "*.jsonl", adapter]
  - name: pilot
    cells: { kind: [soft], steps: [200] }
    steps:
      train: >-
        python3 -m epm_recipes prompt-distillation train --preset h100
      eval: >-
        python3 -m epm_recipes prompt-distillation eval --preset h100
    delivers: [results.json, settings.json, training.json]
    require: { loss_drop: ">= 0.3", placement_gap: "<= 0.001" }
  - name: soft
    cells:
      - { kind: soft, length: 16, prompt_lr: 5e-4 }
      - { kind: soft, length: 32, prompt_lr: 1e-4 }
      - { kind: soft, length: 32, prompt_lr: 5e-4 }
      - { kind: soft, length: 32, prompt_lr: 1e-3 }
      - { kind: soft, length: 64, prompt_lr: 1e-4 }
      - { kind: soft, length: 64, prompt_lr: 5e-4 }
      - { kind: soft, length: 64, prompt_lr: 1e-3 }
    steps:
      train: >-
        python3 -m epm_recipes prompt-distillation train --preset h100
      eval: >-
        python3 -m epm_recipes prompt-distillation eval --preset h100
    delivers: [results.json, settings.json, prompt.safetensors, training.json, samples.jsonl]
  - name: hard
    cells: { kind: [hard], length: [20, 40, 80] }
    steps:
      train: >-
        python3 -m epm_recipes prompt-distillation train --preset h100
      eval: >-
        python3 -m epm_recipes prompt-distillation eval --preset h100
    delivers: [results.json, settings.json, prompt.safetensors, training.json, samples.jsonl]
  - name: judge
    gpus_per_cell: 0
    stall_minutes: 240
    steps:
      style: >-
        python3 -m epm_recipes prompt-distillation judge --preset h100
    delivers: [results.json, settings.json, scores.jsonl]
  - name: report
    gpus_per_cell: 0
    steps:
      report: >-
        python3 -m epm_recipes prompt-distillation report --preset h100
    delivers: [results.json, details.json, "*.png"]
  # One seed that falls short does not show that no prompt can do it.
  - name: reseed
    if: { report.soft.classifier: "< 0.85" }
    cells: { kind: [soft], length: [64], prompt_lr: [1e-3], seed: [137] }
    steps:
      train: >-
        python3 -m epm_recipes prompt-distillation train --preset h100
      eval: >-
        python3 -m epm_recipes prompt-distillation eval --preset h100
    delivers: [results.json, settings.json, prompt.safetensors, training.json, samples.jsonl]
compare: { metric: soft.loss_drop }
criteria: { report.soft.classifier: ">= 0.85", report.soft.direction_cosine: ">= 0.5" }
