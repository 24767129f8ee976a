# The GitHub App's manifest, which `epm register` sends to GitHub. See docs/guides/app.md.
name: epm
description: Runs machine-learning experiments from issues, once they are approved and reviewed.
public: false

default_events:
  - issues
  - issue_comment
  - pull_request
  - workflow_run
  - check_run
  - status

default_permissions:
  actions: write # dispatch and cancel jobs
  checks: write # read test results, and show review verdicts
  contents: read # the config, and branch heads
  issues: write # comments and labels
  metadata: read # who has write access
  pull_requests: write # open a draft, and mark it ready
  statuses: read # test results that are not checks
  # Only on request:
  # organization_projects: write    --board, for an organization's board
  # contents: write                 --figures, to push the figures of jobs of over 24 hours
