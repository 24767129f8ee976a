# The bot itself, where the config says `host: actions`. A run looks at every issue that has changed,
# and not only at its own event's, so nothing is lost when GitHub drops a pending run.
name: epm engine

on:
  issues:
    types: [opened, edited, closed, reopened, labeled, unlabeled]
  issue_comment:
    types: [created, edited, deleted]
  push:
    paths: [.github/epm.yml]
  # CI has finished: the repository's own workflows, or another service.
  workflow_run:
    workflows: ["**", "!epm *"]
    types: [completed]
  check_suite:
    types: [completed]
  status:
  # What a job does with its token triggers no workflow, so it dispatches this one when it ends.
  workflow_dispatch:
    inputs:
      issue:
        description: An issue to look at, beside those that have changed
      run:
        description: A job's run that is about to end

permissions: {}

jobs:
  engine:
    name: "epm: engine"
    if: >-
      !github.event.issue.pull_request
      && (github.event_name != 'push' || github.ref_name == github.event.repository.default_branch)
      && (github.event_name != 'status' || github.event.state != 'pending')
      && (github.event_name != 'workflow_run' || !startsWith(github.event.workflow_run.path, '.github/workflows/epm-'))
    # On the job, so that a run which is skipped never takes the place of one that waits.
    concurrency:
      group: epm-engine
      cancel-in-progress: false
    permissions:
      actions: write
      checks: write
      contents: write # GitHub asks for it to mark a pull request ready
      issues: write
      pull-requests: write
      statuses: read
    runs-on: ${{ vars.EPM_HELPER_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          sparse-checkout: .github/actions/epm
          persist-credentials: false
      - uses: ./.github/actions/epm
        with:
          phase: engine
          token: ${{ github.token }}
          # Only for a `board` in the config: the workflow's own token cannot reach projects.
          board_token: ${{ secrets.EPM_BOARD_TOKEN }}
