# An invalid config stops every new job, so it is checked before it is merged.
name: epm config

on:
  pull_request:
    paths: [.github/epm.yml]

permissions:
  contents: read

jobs:
  validate:
    name: "epm: config"
    # Never a self-hosted runner: this runs the pull request's own copy of the action.
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v7
        with:
          sparse-checkout: .github
          persist-credentials: false
      - uses: ./.github/actions/epm
        with:
          phase: validate
