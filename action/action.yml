name: epm
description: One phase of an epm job. The workflow epm-run.yml calls it for each.

inputs:
  phase:
    description: "`claim` takes the job and checks its commit out, `run` runs and verifies it, `finish` waits for a cancelled one, `publish` pushes its figures, `report` posts the outcome."
    required: true
  token:
    description: The job's token. Never give it to `run` or `finish`; for that reason it has no default.
  issue:
    description: The issue's number, for `claim` and `report`.
  job:
    description: The job's id, for `claim` and `report`.
  app:
    description: The name of the App whose records count, for `claim`.
  assignment:
    description: The output of `claim`, for `run`, `finish` and `publish`.
  outcome:
    description: The output of the phase before, for `publish` and `report`.

outputs:
  assignment:
    description: Set by `claim` if this run won the job and has its code.
  outcome:
    description: Set by `run`, `finish` and `publish`, or by `claim` if the checkout failed.

runs:
  using: node24
  main: bundle/main.mjs
