# Runs one agent in one role. The bot dispatches this workflow; a run started any other way exits at
# the claim. It is three jobs so that no token that can write is ever on the agent's machine.
name: epm agent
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
        description: The agent's runner labels, as JSON. With none, it runs on the helper runner.
        default: "[]"
      timeout_minutes:
        description: The time limit of the agent's job
        default: "50"

permissions: {}

jobs:
  claim:
    name: "epm: claim"
    permissions:
      contents: read
      issues: write
    runs-on: ${{ vars.EPM_HELPER_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 15
    outputs:
      ticket: ${{ steps.agent-claim.outputs.ticket }}
    steps:
      - uses: actions/checkout@v7
        with:
          sparse-checkout: .github/actions/epm
          persist-credentials: false
      - id: agent-claim
        uses: ./.github/actions/epm
        with:
          phase: agent-claim
          token: ${{ github.token }}
          issue: ${{ inputs.issue }}
          job: ${{ inputs.job }}
          app: ${{ inputs.app }}

  agent:
    name: "epm: agent"
    needs: claim
    if: ${{ needs.claim.outputs.ticket }}
    permissions:
      contents: read
      issues: read
    runs-on: ${{ inputs.runs_on != '[]' && fromJSON(inputs.runs_on) || vars.EPM_HELPER_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: ${{ fromJSON(inputs.timeout_minutes) }}
    outputs:
      outcome: ${{ steps.consult.outputs.outcome || steps.brief.outputs.outcome }}
      changes: ${{ steps.consult.outputs.changes }}
    steps:
      - uses: actions/checkout@v7
        with:
          sparse-checkout: .github/actions/epm
          persist-credentials: false
      - id: brief
        uses: ./.github/actions/epm
        with:
          phase: brief
          token: ${{ github.token }}
          ticket: ${{ needs.claim.outputs.ticket }}
      - id: consult
        if: ${{ steps.brief.outputs.sitting }}
        uses: ./.github/actions/epm
        with:
          phase: consult
          sitting: ${{ steps.brief.outputs.sitting }}
        # Each agent gets only its own. Add here whatever an agent's `secrets` name.
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
          CODEX_API_KEY: ${{ secrets.CODEX_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

  report:
    name: "epm: report"
    needs: [claim, agent]
    if: ${{ always() && needs.agent.outputs.outcome }}
    permissions:
      contents: write # for the implementer's commit
      issues: write
    runs-on: ${{ vars.EPM_HELPER_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          sparse-checkout: .github/actions/epm
          persist-credentials: false
      - id: commit
        if: ${{ needs.agent.outputs.changes }}
        uses: ./.github/actions/epm
        with:
          phase: commit
          token: ${{ github.token }}
          ticket: ${{ needs.claim.outputs.ticket }}
          outcome: ${{ needs.agent.outputs.outcome }}
          changes: ${{ needs.agent.outputs.changes }}
      - id: answer
        uses: ./.github/actions/epm
        with:
          phase: answer
          token: ${{ github.token }}
          ticket: ${{ needs.claim.outputs.ticket }}
          outcome: ${{ steps.commit.outputs.outcome || needs.agent.outputs.outcome }}
          commit: ${{ steps.commit.outputs.commit }}
