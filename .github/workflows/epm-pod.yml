# Rents a machine for one approved epm job, runs the job there, and releases the machine. The bot
# dispatches this workflow; a run started any other way exits at the claim, before it rents anything.
name: epm pod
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
        description: Not used, since the machine has a label of its own
        default: "[]"
      timeout_minutes:
        description: The job's time limit
        default: "360"
      wake:
        description: Set where the host is Actions, which no webhook tells that the job has ended
        default: ""

permissions:
  contents: read
  issues: write

# Add here whatever a rented pool's `secrets` name. A job's steps are given only those of its pool.
env:
  EPM_INSTALL_CLIENTS: "1"
  HF_TOKEN: ${{ secrets.HF_TOKEN }}
  WANDB_API_KEY: ${{ secrets.WANDB_API_KEY }}
  # Under names of their own, so that AWS keys which the repository has for other uses reach no rented machine.
  AWS_ACCESS_KEY_ID: ${{ secrets.EPM_S3_ACCESS_KEY_ID }}
  AWS_SECRET_ACCESS_KEY: ${{ secrets.EPM_S3_SECRET_ACCESS_KEY }}
  AWS_ENDPOINT_URL_S3: ${{ vars.EPM_S3_ENDPOINT_URL }}

jobs:
  rent:
    # The built-in test verdict ignores checks whose names start with "epm: ".
    name: "epm: rent"
    runs-on: ${{ vars.EPM_HELPER_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 360
    outputs:
      machine: ${{ steps.rent.outputs.machine }}
      ready: ${{ steps.rent.outputs.ready }}
      outcome: ${{ steps.rent.outputs.outcome }}
    steps:
      - uses: actions/checkout@v7
        with:
          sparse-checkout: |
            .github/actions/epm
            .github/epm
          persist-credentials: false
      - id: rent
        uses: ./.github/actions/epm
        with:
          phase: rent
          token: ${{ github.token }}
          issue: ${{ inputs.issue }}
          job: ${{ inputs.job }}
          app: ${{ inputs.app }}
        # These never reach the machine.
        env:
          EPM_RUNNER_TOKEN: ${{ secrets.EPM_RUNNER_TOKEN }}
          RUNPOD_API_KEY: ${{ secrets.RUNPOD_API_KEY }}
          EPM_PROVIDER_SECRET: ${{ secrets.EPM_PROVIDER_SECRET }}

  run:
    name: "epm: run"
    needs: rent
    if: ${{ needs.rent.outputs.ready }}
    permissions:
      contents: write # for the epm-results branch
      id-token: write # to prove to the App which job this is, for when the token has expired
      issues: write
    # A job that only gathers other machines' results rents none. A re-run's machine is gone, and the
    # job would wait a day for it, with `release` behind it.
    runs-on: ${{ github.run_attempt == 1 && needs.rent.outputs.machine || vars.EPM_HELPER_RUNNER || 'ubuntu-latest' }}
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
      - id: hold
        if: ${{ always() && needs.rent.outputs.machine }}
        # The machine bills while this waits out a rate limit.
        timeout-minutes: 2
        continue-on-error: true
        uses: ./.github/actions/epm
        with:
          phase: hold
          token: ${{ github.token }}
          issue: ${{ inputs.issue }}
          job: ${{ inputs.job }}
          app: ${{ inputs.app }}

  # A job's token dies after 24 hours, so a job of its own posts the outcome. It needs no GPU.
  report:
    name: "epm: report"
    needs: [rent, run]
    if: ${{ always() && needs.run.outputs.outcome || always() && needs.rent.outputs.outcome }}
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
          outcome: ${{ needs.run.outputs.outcome || needs.rent.outputs.outcome }}

  release:
    name: "epm: release"
    needs: [rent, run, report]
    if: ${{ always() && needs.rent.outputs.machine }}
    runs-on: ${{ vars.EPM_HELPER_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          sparse-checkout: |
            .github/actions/epm
            .github/epm
          persist-credentials: false
      - id: release
        uses: ./.github/actions/epm
        with:
          phase: release
          token: ${{ github.token }}
          issue: ${{ inputs.issue }}
          job: ${{ inputs.job }}
          app: ${{ inputs.app }}
          machine: ${{ needs.rent.outputs.machine }}
          ready: ${{ needs.rent.outputs.ready }}
          outcome: ${{ needs.run.outputs.outcome || needs.rent.outputs.outcome }}
        env:
          EPM_RUNNER_TOKEN: ${{ secrets.EPM_RUNNER_TOKEN }}
          RUNPOD_API_KEY: ${{ secrets.RUNPOD_API_KEY }}
          EPM_PROVIDER_SECRET: ${{ secrets.EPM_PROVIDER_SECRET }}

  wake:
    name: "epm: wake"
    needs: [rent, run, report, release]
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
