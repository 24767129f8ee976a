gpu_hours: 1
ref: main
setup: python3 -m epm_recipes setup --link .venv
stages:
  - name: base
    steps:
      run: >-
        python3 -m epm_recipes marker-leakage base --preset cpu
    delivers: [results.json, settings.json, samples.jsonl, states.json]
  - name: sweep
    cells: { source: [chef] }
    steps:
      run: >-
        python3 -m epm_recipes marker-leakage data train eval --preset cpu
    delivers: [results.json, settings.json, train.jsonl, samples.jsonl, adapter]
  - name: report
    gpus_per_cell: 0
    steps:
      report: >-
        python3 -m epm_recipes marker-leakage report --preset cpu
    delivers: [results.json, cells.csv, details.json, "*.png"]
criteria: { report.implantation: ">= 0.8", report.base_rate: "== 0" }
