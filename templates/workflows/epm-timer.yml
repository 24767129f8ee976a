# Starts the engine at a deadline that guards money, such as a rented machine's. The engine dispatches this
# workflow, because GitHub's schedule can be hours late.
name: epm timer
run-name: epm timer for issue ${{ inputs.issue }}

on:
  workflow_dispatch:
    inputs:
      issue:
        description: The issue's number
        required: true
      after:
        description: The time, in milliseconds, up to which the engine has dealt with deadlines
        required: true

permissions:
  actions: write
  contents: read
  issues: read

jobs:
  timer:
    name: "epm: timer"
    concurrency:
      group: epm-timer-${{ inputs.issue }}
      cancel-in-progress: true
    # Not the helper runner: if there is only one, the engine would wait behind this.
    runs-on: ${{ vars.EPM_TIMER_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 355
    steps:
      - uses: actions/checkout@v7
        with:
          sparse-checkout: .github/actions/epm
          persist-credentials: false
      - uses: ./.github/actions/epm
        with:
          phase: timer
          token: ${{ github.token }}
          issue: ${{ inputs.issue }}
          after: ${{ inputs.after }}
