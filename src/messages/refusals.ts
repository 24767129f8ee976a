import type { Refusal } from "../pipeline/notices.ts";
import { CONFIG_PATH } from "../protocol/names.ts";
import { howToPost } from "./next-steps.ts";
import { code } from "./text/escape.ts";
import { hours } from "./text/format.ts";

type Explanations = {
  readonly [Code in Refusal["code"]]: (refusal: Refusal & { code: Code }) => string;
};

const EXPLANATIONS: Explanations = {
  "not-a-writer": () => "Only someone with write access to this repository can do that.",
  "bot-command": () => "No bot can give a command. A person with write access has to.",
  edited: () => "An edited comment never runs a command. Post it as a new comment.",
  void: () => "Somebody other than its author edited it. Post it again.",
  "over-budget": () => "The approved GPU-hours are used up. `extend H` adds H more, and resumes the run.",
  "needs-extend-large": ({ more, gpuHours }) =>
    `That makes the plan large: ${hours(gpuHours)} GPU-hours. It takes \`extend-large ${more}\`.`,
  "unknown-cell": ({ name, example }) =>
    `No cell matches ${code(name)}, so none was dropped. Name cells as the results do, as in ${code(example)}, or by one parameter.`,
  "too-many-drops": () =>
    "That would leave no cell to run, or be the plan's 31st drop. Use `archive`, or make a new plan.",
  "bad-arguments": ({ usage }) => `Write ${usage}.`,
  "near-miss": ({ usage }) => `That was not taken as a command. To give it, comment exactly ${usage}.`,
  "not-an-approver": () =>
    `Only those listed under \`approvals.approvers\` in \`${CONFIG_PATH}\` can approve.`,
  "self-approval": () => "The config does not let anyone approve their own issue. Another writer has to.",
  "variant-required": ({ names }) =>
    `Name one of its variants: ${names.map((name) => code(name)).join(", ")}.`,
  "no-commit": () =>
    "It names no new commit of this repository. Push the fix, and put `commit=HASH` in the tag.",
  "hot-fix-too-large": ({ lines, limit }) =>
    `${lines === null ? "It is not a change of text on top of the cleared commit" : `Hot-fixes would change ${lines} lines in all, and ${limit} are allowed`}. Have it reviewed with \`/ready\`.`,
  "no-machine": () =>
    "This issue has no rented machine that is stopped or held. `abort` stops one that works.",
  "no-follow-ups": () => "No `follow-ups` marker has been posted.",
  "unknown-proposal": ({ index }) => `The newest follow-ups have no proposal ${index}. Nothing was filed.`,
  "wrong-status": ({ status }) => `That does not apply while the issue is at \`${status}\`.`,
  "out-of-turn": ({ status }) => `Nothing was waiting for it at \`${status}\`.`,
  "not-next": ({ status }) => `From \`${status}\`, the only way back is the label \`status:planning\`.`,
  "unknown-status": () => "There is no such status.",
  "plan-changed": () =>
    "The plan changed, or was shown in full, after that was written. Read the newest plan first.",
  "needs-approve-large": ({ gpuHours }) =>
    `${gpuHours === null ? "The plan's cost cannot be read, so it counts as large" : `The plan is large: ${hours(gpuHours)} GPU-hours`}. It takes \`approve-large\`.`,
  "unknown-variant": ({ name }) => `The plan has no variant ${code(name)}.`,
  "past-cap": ({ nextRound }) =>
    `The review reached its cap. Round ${nextRound} takes \`override-round-${nextRound}\`.`,
  "wrong-round": ({ nextRound }) =>
    `The next round is ${nextRound}, so it takes \`override-round-${nextRound}\`.`,
  "no-such-ref": ({ name }) =>
    `This repository has no branch or commit ${code(name)}. Push it, or name another with \`/ready BRANCH\`.`,
  "branch-moved": ({ name }) =>
    `${code(name)} has a commit newer than that comment. Say it again to submit the branch as it is now.`,
  "unreadable-verdict": ({ kind }) =>
    `Its verdict is missing, negated, still a template or at odds with its heading. Post ${howToPost(kind)}.`,
  "job-running": () => "A job is queued or running. Wait for it, or stop it with `abort`.",
  "job-only": () => "With a run spec, only the job's own results and the verifier's check count.",
  "campaign-plan": () => "A campaign's plan is made from its limits. Edit them in the issue.",
  "not-the-proposer": () =>
    "What it proposes would run without an approval. A trusted bot may only with `next-experiments: manual` under the config's `roles`.",
  closed: () => "The issue is closed.",
  "config-invalid": () => `\`${CONFIG_PATH}\` is invalid. Say it again once that is fixed.`,
  "history-damaged": () => "It came while the issue's history was in doubt. Say it again after `retry`.",
  "not-clear": () => "The clarifier has not said that the issue is clear.",
  "no-gate": () => "The gate has not said RUN.",
  "no-plan": () => "There is no plan ready for approval.",
  "no-approval": () => "No plan has been approved.",
  "no-review": () => "The code has not passed review.",
  "no-tests": () => "The tests have not passed.",
  "no-results": () => "There are no results yet.",
  "unverified-uploads": () => "The uploads of the newest results are not verified.",
  "no-write-up": () => "No write-up has passed its critique.",
  "no-final-review": () => "The write-up has not passed its final review.",
  "not-promoted": () => "The results have not been promoted.",
  blocked: () => "The issue is blocked.",
  finished: () => "The issue is finished. The label `status:planning` starts it again.",
};

export function explainRefusal(refusal: Refusal): string {
  return (EXPLANATIONS[refusal.code] as (refusal: Refusal) => string)(refusal);
}
