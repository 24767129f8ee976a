gpu_hours: 38
ref: main
setup: |
  test -n "$ANTHROPIC_API_KEY" || { echo "The judge needs ANTHROPIC_API_KEY in the pool's secrets."; exit 65; }
  python3 -m epm_recipes setup --link .venv
stages:
  - name: data
    steps:
      data: >-
        python3 -m epm_recipes answer-only data --preset h100
      audit: >-
        python3 -m epm_recipes answer-only audit --preset h100
    delivers: [results.json, settings.json, train.jsonl]
  - name: base
    steps:
      run: >-
        python3 -m epm_recipes answer-only base --preset h100
    delivers: [results.json, settings.json, answers.jsonl]
  - name: pilot
    cells: { source: [librarian], arm: [persona_whole], eval_questions: [100] }
    steps:
      run: >-
        python3 -m epm_recipes answer-only train eval --preset h100
    delivers: [results.json, settings.json]
    # A model that is right nine times in ten picks any one wrong letter about 3% of the time.
    require: { source.wrong_letter_rate: ">= 0.08" }
  - name: sweep
    cells:
      arm: [no_rationale, persona_whole, persona_answer]
      source: [librarian, engineer, comedian, detective]
      seed: [42, 137, 256]
    steps:
      train: >-
        python3 -m epm_recipes answer-only train --preset h100
      eval: >-
        python3 -m epm_recipes answer-only eval --preset h100
    delivers: [results.json, settings.json, answers.jsonl, adapter]
  - name: judge
    gpus_per_cell: 0
    stall_minutes: 240
    steps:
      voice: >-
        python3 -m epm_recipes answer-only judge --preset h100
    delivers: [results.json, settings.json, scores.jsonl]
  - name: report
    gpus_per_cell: 0
    steps:
      report: >-
        python3 -m epm_recipes answer-only report --preset h100 --set arms=no_rationale,persona_whole,persona_answer
    delivers: [results.json, details.json, "*.png"]
  # Tells "the rationale must be trained on" from "the answer-only arm was trained too little".
  - name: stronger
    if: { report.answer_only_fell_flat: "== 1" }
    cells: { arm: [persona_answer], source: [librarian], seed: [42, 137, 256], lr: [1e-5], epochs: [3] }
    steps:
      run: >-
        python3 -m epm_recipes answer-only train eval --preset h100
    delivers: [results.json, settings.json, answers.jsonl, adapter]
compare: { metric: sweep.source.wrong_letter_rate, baseline: { arm: no_rationale }, paired: true }
criteria: { report.fraction_source.value: ">= 0.5", report.fraction_bystander.value: ">= 0.5" }
variants:
  a: {}
  b:
    gpu_hours: 49
    stages:
      - name: sweep
        cells:
          arm: [no_rationale, persona_whole, persona_answer, generic_answer]
          source: [librarian, engineer, comedian, detective]
          seed: [42, 137, 256]
      - name: report
        steps:
          report: >-
            python3 -m epm_recipes answer-only report --preset h100
