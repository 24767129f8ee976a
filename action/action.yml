name: epm
description: One phase of epm's work. The workflows that `epm init` installs call it for each.

inputs:
  phase:
    description: >-
      For a GPU job, `claim` takes the job and checks its commit out, `run` runs and verifies it, `finish`
      waits for a cancelled one, `publish` pushes its figures, and `report` posts the outcome. For an agent,
      `agent-claim` takes the job, `brief` checks the code out and writes the prompt, `consult` runs the
      agent, `commit` pushes the implementer's changes, and `answer` posts the marker. In a
      rented pool, `rent` gets the machine, `hold` tells its watchdog of `keep-running`, `release` stops or
      deletes it, and `reap` does that for every machine whose job is over. Without a server, `engine` is the bot.
      `wake` starts it when a job ends, `timer` at a deadline, and `schedule` every few hours. `validate` checks the config.
    required: true
  token:
    description: The job's token. Never give it to `run`, `finish` or `consult`; for that reason it has no default.
  board_token:
    description: A personal token that can write to the config's `board`, for `engine`.
  issue:
    description: The issue's number, for the claims, `report`, `wake` and `timer`.
  after:
    description: For `timer`, the time in milliseconds up to which the engine has dealt with deadlines.
  job:
    description: The job's id, for the claims and `report`.
  app:
    description: The name of the App whose records count, for the claims.
  assignment:
    description: The output of `claim`, for `run`, `finish` and `publish`.
  outcome:
    description: The output of the phase before, for `publish`, `report`, `release`, `commit` and `answer`.
  ticket:
    description: The output of `agent-claim`, for `brief`, `commit` and `answer`.
  sitting:
    description: The output of `brief`, for `consult`.
  changes:
    description: The output of `consult`, for `commit`.
  commit:
    description: The output of `commit`, for `answer`.
  machine:
    description: The output of `rent`, for `release`. For `reap`, a machine without a record to delete.
  ready:
    description: The output of `rent`, for `release`.

outputs:
  assignment:
    description: Set by `claim` if this run won the job and has its code.
  outcome:
    description: Set by `run`, `finish`, `publish` and `consult`, and by `rent`, `claim`, `brief` or `commit` if it failed.
  ticket:
    description: Set by `agent-claim` if this run won the job.
  sitting:
    description: Set by `brief` once the agent has its code and its prompt.
  changes:
    description: Set by `consult` to the implementer's edits.
  commit:
    description: Set by `commit` once it has pushed.
  machine:
    description: Set by `rent` to the name and label of the machine that this run may rent.
  ready:
    description: Set by `rent` once the job has somewhere to run.

runs:
  using: node24
  main: bundle/main.mjs
