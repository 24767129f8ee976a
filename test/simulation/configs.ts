export const BROKEN_CONFIG = "caps: nonsense";

const rented = (pool = "", rest = "") =>
  `runners: { cloud: { ${pool}rent: { provider: runpod, shape: one, wait_minutes: 2, boot_minutes: 1 } } }
shapes: { one: { gpu: H100, fallbacks: [H200], max_usd_per_hour: 4.5 } }
stores: { hub: { huggingface: lab/outputs } }${rest}`;

export const RENTED_CONFIG = rented();

export const CONFIGS = [
  "",
  "caps: { code-review: 1 }\napprovals: { allow_self_approval: false }",
  "roles: { code-review-codex: manual }\ncaps: { code-review: 2 }",
  "roles: { gate: manual, consistency: manual }\ncaps: { plan: 2 }",
  "roles: { interpretation: manual, interp-critique: manual, reviewer-verdict: manual }",
  "roles: { clarify: off, plan: manual }",
  "approvals: { approvers: [maintainer] }\ncaps: { final-review: 2 }",
  "runners: { box: { labels: [gpu], concurrency: 1 } }",
  "roles: { experiment-implementation: claude, code-review: claude, code-review-codex: codex, code-review-reconcile: claude }",
  "roles: { clarify: claude, gate: codex, plan: claude, consistency: codex, follow-ups: claude }\ncaps: { plan: 2 }",
  "roles: { code-review-codex: codex, interpretation: claude, interp-critique: codex, reviewer-verdict: claude }",
  "roles: { gate: claude, code-review: claude, code-review-codex: codex }\nbudget: { agent_issue: { usd: 7 } }",
  "approvals: { auto_under_gpu_hours: 2 }",
  "runners: { box: { labels: [gpu], concurrency: 2 } }\ncaps: { code-review: 2, tests: 1 }",
  "board: { project: orgs/lab/projects/1 }\ntrusted_bots: [helper]",
  BROKEN_CONFIG,
  RENTED_CONFIG,
  rented("concurrency: 1, "),
  rented("", "\nbudget: { month_usd: 100 }"),
];

export const POOLED_CONFIGS = CONFIGS.filter((config) => config.includes("concurrency"));
export const SEARCH_CONFIGS = ["", "", RENTED_CONFIG, ...POOLED_CONFIGS];
