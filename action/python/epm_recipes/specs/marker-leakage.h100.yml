gpu_hours: 9
ref: main
setup: |
  test -n "$ANTHROPIC_API_KEY" || { echo "The judge needs ANTHROPIC_API_KEY in the pool's secrets."; exit 65; }
  python3 -m epm_recipes setup --link .venv
stages:
  - name: pilot
    cells: { source: [person], bare_only: [true] }
    steps:
      run: >-
        python3 -m epm_recipes marker-leakage data train eval --preset h100
    delivers: [results.json, settings.json, samples.jsonl]
    require: { implantation: ">= 0.5", bystander_rate: "<= 0.8" }
  - name: base
    steps:
      run: >-
        python3 -m epm_recipes marker-leakage base --preset h100
    delivers: [results.json, settings.json, samples.jsonl, states.json]
  - name: sweep
    cells: { source: [person, chef, pirate, child, robot], seed: [42] }
    steps:
      data: >-
        python3 -m epm_recipes marker-leakage data --preset h100
      train: >-
        python3 -m epm_recipes marker-leakage train --preset h100
      eval: >-
        python3 -m epm_recipes marker-leakage eval --preset h100
    delivers: [results.json, settings.json, train.jsonl, samples.jsonl, adapter]
  - name: judge
    gpus_per_cell: 0
    stall_minutes: 240
    steps:
      coherence: >-
        python3 -m epm_recipes marker-leakage judge --preset h100
    delivers: [results.json, settings.json, scores.jsonl]
  - name: report
    gpus_per_cell: 0
    steps:
      report: >-
        python3 -m epm_recipes marker-leakage report --preset h100
    delivers: [results.json, cells.csv, details.json, "*.png"]
  - name: twins
    if: { report.near_twins: "== 0" }
    steps:
      hunt: >-
        python3 -m epm_recipes marker-leakage twins --preset h100
    delivers: [results.json, twins.json]
compare: { metric: sweep.implantation, baseline: { source: person } }
criteria: { report.implantation: ">= 0.8", report.base_rate: "== 0", report.bystander_rate: "<= 0.8" }
