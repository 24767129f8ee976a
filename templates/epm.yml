# epm's config. Every key is optional, and `epm validate` checks the file.

# `actions` needs no server. With `app`, your GitHub App does the work.
host: actions

# Jobs go to self-hosted runners that have all of a pool's labels.
runners:
  h100:
    labels: [self-hosted, gpu, h100]
    # Variables from the runner's environment that steps may see, such as HF_TOKEN.
    secrets: []
  # Or rent a machine for each job. That takes a store which is not a folder.
  # cloud:
  #   rent: { provider: runpod, shape: lora-7b }
# Where results are kept and verified. This is a folder on the runner.
stores:
  disk:
    directory: ~/epm-store

# People play these roles, unless you name an agent.
# roles:
#   code-review: claude
#   code-review-codex: codex
