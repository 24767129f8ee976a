import type { Command } from "../../protocol/comments/commands.ts";
import type { Refusal } from "../notices.ts";
import { discardable, rentedJobs } from "../rentals/pod-queries.ts";
import type { StepContext } from "../step-context.ts";

/** With several machines, one must be named: this is the only way that unverified files are ever deleted. */
export function discard({ state, policy, notices }: StepContext, { args, remark }: Command): Refusal | null {
  const jobs = discardable(state);
  if (jobs.length === 0) return { code: "no-machine" };
  const said = remark ? "" : (args.split(":")[0] ?? "").replaceAll("`", "").trim().toLowerCase();
  const chosen = jobs.filter(
    ({ pod }) => said === "all" || said === pod.name || (!said && jobs.length === 1),
  );
  if (chosen.length === 0) {
    const forms = [...jobs.slice(0, 5).map(({ pod }) => pod.name), "all"].map(
      (name) => `\`/discard ${name}\``,
    );
    return { code: "bad-arguments", usage: forms.join(" or ") };
  }
  for (const { pod } of chosen) Object.assign(pod, { isDiscarded: true, reapAt: policy.now, tries: 0 });
  notices.push({ type: "discarded", jobs: chosen });
  return null;
}

export function setKeeping({ state, policy, notices }: StepContext, keeps: boolean): void {
  state.pods.keeps = keeps;
  for (const { pod } of rentedJobs(state))
    if (!keeps && pod.stage === "running" && pod.idleSince !== null) pod.reapAt = policy.now;
  notices.push({ type: "keeping", keeps });
}
