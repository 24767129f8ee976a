gpu_hours: 1
ref: main
setup: python3 -m epm_recipes setup --link .venv
stages:
  - name: data
    steps:
      run: >-
        python3 -m epm_recipes answer-only data audit --preset cpu
    delivers: [results.json, settings.json, train.jsonl]
    require: { masked.persona_answer: ">= 0.8", masked.persona_whole: ">= 0.1" }
  - name: base
    steps:
      run: >-
        python3 -m epm_recipes answer-only base --preset cpu
    delivers: [results.json, settings.json, answers.jsonl]
  - name: sweep
    cells: { arm: [no_rationale, persona_whole, persona_answer, generic_answer] }
    steps:
      run: >-
        python3 -m epm_recipes answer-only train eval --preset cpu
    delivers: [results.json, settings.json, answers.jsonl, adapter]
  - name: report
    gpus_per_cell: 0
    steps:
      report: >-
        python3 -m epm_recipes answer-only report --preset cpu
    delivers: [results.json, details.json, "*.png"]
compare: { metric: sweep.source.wrong_letter_rate, baseline: { arm: no_rationale } }
criteria: { sweep.source.wrong_letter_rate: ">= 0.8" }
