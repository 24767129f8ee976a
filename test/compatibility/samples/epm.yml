# Uses every key of the config.
host: actions
app: my-lab-epm[bot]
app_url: https://epm.example.org
roles:
  clarify: off
  gate: manual
  plan: builtin
  code-review: claude
  code-review-second: reviewer
  interpretation: writer
agents:
  reviewer:
    program: codex
    model: a-model
    labels: [self-hosted, agents]
    minutes: 20
    usd: 2.5
    prices: { input: 1.25, cached_input: 0.125, output: 10 }
  writer: { command: ./write-up.sh, secrets: [WRITER_KEY] }
budget:
  agent_call: { minutes: 45, usd: 8 }
  agent_issue: { minutes: 600, usd: 80 }
  month_usd: 2000
caps: { plan: 2, code-review: 4, tests: 6, interpretation: 7, final-review: 8 }
runners:
  lab: { labels: [self-hosted, a100], secrets: [HF_TOKEN], concurrency: 2, min_free_gb: 100 }
  cloud:
    rent:
      provider: runpod
      shape: pair
      image: my-lab/trainer:1
      cloud: COMMUNITY
      min_cuda: "12.8"
      wait_minutes: 60
      boot_minutes: 10
      restart_minutes: 5
      idle_minutes: 5
      keep_hours: 4
      storage_usd_per_gb: 0.1
  cluster:
    rent:
      provider: command
      commands:
        {
          create: ./vm create,
          list: ./vm list,
          stop: ./vm stop,
          delete: ./vm delete,
          start: ./vm start,
          stop_self: poweroff,
        }
      shared_folders: [/mnt/lab]
  campus:
    labels: [self-hosted, login]
    slurm:
      partition: gpu
      account: lab
      qos: normal
      gpu_type: h100
      gpus_per_node: 8
      cpus_per_gpu: 12
      mem_gb_per_gpu: 64
      max_time: 2-00:00:00
      options: [--constraint=ib]
shapes:
  pair: { gpu: H100, count: 2, fallbacks: [H200], max_usd_per_hour: 9, volume_gb: 300 }
stores:
  hub: { huggingface: my-lab/outputs, type: dataset, private: true }
  disk: { directory: /mnt/lab/store }
  bucket: { s3: my-lab-files/epm }
  runs: { wandb: my-lab/experiments }
  small: { git: "https://git.example.org/my-lab/outputs.git", branch: outputs }
approvals: { approvers: [maintainer], allow_self_approval: false, auto_under_gpu_hours: 0.5 }
result_check: { banned_phrases: [proves, clearly], strict: true }
trusted_bots: [my-reviewer]
board:
  project: https://github.com/orgs/my-lab/projects/3
  field: Stage
  columns:
    proposed: Ideas
    gate-pending: Ideas
    planning: Planning
    plan-pending: Planning
    approved: Building
    implementing: Building
    code-reviewing: Building
    testing: Building
    running: Running
    uploading: Running
    interpreting: Writing
    reviewing: Writing
    awaiting-promotion: Writing
    blocked: Stuck
    done-experiment: Done
    done-impl: Done
    archived: Done
    default: Other
