name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  list:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    outputs:
      parts: ${{ steps.list.outputs.parts }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # The real issues that the corpus part reads are not in this repository.
      - id: list
        shell: bash
        run: |
          parts=$(.ci/run --list --without-corpus | jq --raw-input . | jq --slurp --compact-output .)
          echo "parts=$parts" >>"$GITHUB_OUTPUT"

  part:
    name: ${{ matrix.part }}
    needs: list
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        part: ${{ fromJSON(needs.list.outputs.parts) }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 20
          # The demo installs as a new user, whose cache is empty.
          cache: ${{ matrix.part != 'demo' && 'npm' || '' }}
      - uses: actions/setup-python@v6
        id: python
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      # The recipes' 6 GB of libraries would crowd out every other cache.
      - uses: actions/cache@v5
        if: matrix.part != 'recipes' && matrix.part != 'launchers' && matrix.part != 'slurm' && matrix.part != 'study'
        with:
          path: |
            .ci/tools
            test/*/node_modules
          key: tools-${{ matrix.part }}-${{ steps.python.outputs.python-version }}-${{ hashFiles('.ci/install', 'test/*/package-lock.json') }}
      - name: Allow the user namespaces that Codex's sandbox and the runner's own network need
        if: matrix.part == 'agents' || matrix.part == 'runner'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run "$PART"
        env:
          PART: ${{ matrix.part }}

  # One name for a branch rule to require, whatever the parts are.
  check:
    needs: part
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - run: test "$RESULT" = success
        env:
          RESULT: ${{ needs.part.result }}
