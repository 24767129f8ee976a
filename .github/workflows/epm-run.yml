# Runs one approved epm job. The bot dispatches this workflow; a run started any other way exits
# at the claim, before it touches a GPU.
name: epm run
run-name: epm job ${{ inputs.job }}

on:
  workflow_dispatch:
    inputs:
      issue:
        description: The issue's number
        required: true
      job:
        description: The job's id
        required: true
      app:
        description: The name of the App that dispatched the job
        required: true
      runs_on:
        description: The pool's runner labels, as JSON
        default: '["self-hosted", "gpu", "h100"]'
      timeout_minutes:
        description: The job's time limit
        default: "360"
      wake:
        description: Set where the host is Actions, which no webhook tells that the job has ended
        default: ""

permissions:
  contents: read
  issues: write

jobs:
  run:
    # The built-in test verdict ignores checks whose names start with "epm: ".
    name: "epm: run"
    permissions:
      contents: write # for the epm-results branch
      id-token: write # to prove to the App which job this is, for when the token has expired
      issues: write
    runs-on: ${{ fromJSON(inputs.runs_on) }}
    timeout-minutes: ${{ fromJSON(inputs.timeout_minutes) }}
    outputs:
      outcome: ${{ steps.publish.outputs.outcome || steps.run.outputs.outcome || steps.finish.outputs.outcome || steps.claim.outputs.outcome }}
    steps:
      # This is the default branch, for the action only. `claim` checks the approved commit out elsewhere.
      - uses: actions/checkout@v7
        with:
          sparse-checkout: .github/actions/epm
          persist-credentials: false
      - id: claim
        uses: ./.github/actions/epm
        with:
          phase: claim
          token: ${{ github.token }}
          issue: ${{ inputs.issue }}
          job: ${{ inputs.job }}
          app: ${{ inputs.app }}
      - id: run
        if: ${{ steps.claim.outputs.assignment }}
        uses: ./.github/actions/epm
        with:
          phase: run
          assignment: ${{ steps.claim.outputs.assignment }}
      # GitHub gives a cancelled step ten seconds. This one gets over four minutes, for cells to checkpoint.
      - id: finish
        if: ${{ always() && steps.claim.outputs.assignment && !steps.run.outputs.outcome }}
        uses: ./.github/actions/epm
        with:
          phase: finish
          assignment: ${{ steps.claim.outputs.assignment }}
      - id: publish
        if: ${{ steps.run.outputs.outcome }}
        uses: ./.github/actions/epm
        with:
          phase: publish
          token: ${{ github.token }}
          assignment: ${{ steps.claim.outputs.assignment }}
          outcome: ${{ steps.run.outputs.outcome }}

  # A job's token dies after 24 hours, so a job of its own posts the outcome. It needs no GPU.
  report:
    name: "epm: report"
    needs: run
    if: ${{ always() && needs.run.outputs.outcome }}
    runs-on: ${{ vars.EPM_HELPER_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          sparse-checkout: .github/actions/epm
          persist-credentials: false
      - id: report
        uses: ./.github/actions/epm
        with:
          phase: report
          token: ${{ github.token }}
          issue: ${{ inputs.issue }}
          job: ${{ inputs.job }}
          outcome: ${{ needs.run.outputs.outcome }}

  wake:
    name: "epm: wake"
    needs: [run, report]
    if: ${{ always() && inputs.wake }}
    permissions:
      actions: write
      contents: read
    runs-on: ${{ vars.EPM_HELPER_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          sparse-checkout: .github/actions/epm
          persist-credentials: false
      - id: wake
        uses: ./.github/actions/epm
        with:
          phase: wake
          token: ${{ github.token }}
          issue: ${{ inputs.issue }}
