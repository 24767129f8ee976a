# Starts the engine now and then, for whatever no event announced. It is a file of its own because in a public
# repository GitHub disables a scheduled workflow after 60 quiet days, with all its other triggers.
name: epm schedule

on:
  schedule:
    - cron: "23 */3 * * *"

permissions:
  actions: write
  contents: read
  issues: read

jobs:
  schedule:
    name: "epm: schedule"
    runs-on: ${{ vars.EPM_HELPER_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          sparse-checkout: .github/actions/epm
          persist-credentials: false
      - uses: ./.github/actions/epm
        with:
          phase: schedule
          token: ${{ github.token }}
