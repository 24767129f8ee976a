# Stops or deletes the rented machines whose jobs are over. The bot dispatches this workflow when a run
# ends and at deadlines. It is safe to start at any time: it leaves a machine that is working alone.
name: epm reaper
run-name: epm job ${{ inputs.job }}

on:
  workflow_dispatch:
    inputs:
      issue:
        description: The issue whose machines are due
        required: true
      job:
        description: A name for this run
        required: true
      app:
        description: The name of the App whose records count
        required: true
      wake:
        description: Set where the host is Actions, which no webhook tells that the run has ended
        default: ""
      discard:
        description: A machine that no record knows, to delete with its files
        default: ""

permissions:
  actions: read
  contents: read
  issues: write

jobs:
  reap:
    name: "epm: reap"
    concurrency:
      group: epm-reaper-${{ inputs.issue }}
      cancel-in-progress: false
    runs-on: ${{ vars.EPM_HELPER_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          sparse-checkout: |
            .github/actions/epm
            .github/epm
          persist-credentials: false
      - id: reap
        uses: ./.github/actions/epm
        with:
          phase: reap
          token: ${{ github.token }}
          issue: ${{ inputs.issue }}
          job: ${{ inputs.job }}
          app: ${{ inputs.app }}
          machine: ${{ inputs.discard }}
        env:
          EPM_RUNNER_TOKEN: ${{ secrets.EPM_RUNNER_TOKEN }}
          RUNPOD_API_KEY: ${{ secrets.RUNPOD_API_KEY }}
          EPM_PROVIDER_SECRET: ${{ secrets.EPM_PROVIDER_SECRET }}

  wake:
    name: "epm: wake"
    needs: reap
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
