gpu_hours: 1
ref: main
setup: python3 -m epm_recipes setup --link .venv
stages:
  - name: teacher
    steps:
      run: >-
        python3 -m epm_recipes prompt-distillation teacher reference --preset cpu
    # With a teacher of your own, no adapter is trained: take it out of this list.
    delivers: ["*.json", "*.jsonl", adapter]
  - name: soft
    cells: { kind: [soft] }
    steps:
      run: >-
        python3 -m epm_recipes prompt-distillation train eval --preset cpu
    delivers: [results.json, settings.json, prompt.safetensors, training.json, samples.jsonl]
    require: { placement_gap: "<= 0.001" }
  - name: hard
    cells: { kind: [hard] }
    steps:
      run: >-
        python3 -m epm_recipes prompt-distillation train eval --preset cpu
    delivers: [results.json, settings.json, prompt.safetensors, training.json, samples.jsonl]
    require: { placement_gap: "<= 0.001" }
  - name: report
    gpus_per_cell: 0
    steps:
      report: >-
        python3 -m epm_recipes prompt-distillation report --preset cpu
    delivers: [results.json, details.json, "*.png"]
compare: { metric: soft.loss_drop, baseline: { stage: hard } }
criteria: { soft.loss_drop: ">= 0.3", hard.loss_drop: "> 0" }
