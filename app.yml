# The GitHub App's manifest. docs/github.md says how to register it.
name: epm
description: Runs machine-learning experiments from issues, once they are approved and reviewed.
public: false

default_events:
  - issues
  - issue_comment
  - pull_request
  - workflow_run

default_permissions:
  actions: write # dispatch and cancel jobs
  contents: read # the config, and branch heads
  issues: write # comments and labels
  metadata: read # who has write access
  pull_requests: read # pushes to an issue's branch
