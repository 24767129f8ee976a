name: epm
description: One phase of an epm job. The workflow epm-run.yml calls it three times.

inputs:
  phase:
    description: "`claim` takes the job and checks its commit out, `run` runs and verifies it, `report` posts the outcome."
    required: true
  token:
    description: A token that can comment on issues. Never give it to `run`; for that reason it has no default.
  issue:
    description: The issue's number, for `claim` and `report`.
  job:
    description: The job's id, for `claim` and `report`.
  app:
    description: The name of the App whose records count, for `claim`.
  assignment:
    description: The output of `claim`, for `run`.
  outcome:
    description: The output of `run`, for `report`.

outputs:
  assignment:
    description: Set by `claim` if this run won the job and has its code.
  outcome:
    description: Set by `run`, or by `claim` if the checkout failed.

runs:
  using: node24
  main: bundle/main.mjs
