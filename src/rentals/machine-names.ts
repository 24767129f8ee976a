import type { Repository } from "../github/client.ts";
import type { Job } from "../pipeline/state/state.ts";
import { digest } from "../protocol/text/digest.ts";
import type { Machine } from "./providers/provider.ts";

/**
 * A machine's name follows from its repository and the job that rented it, so it can be found after any failure. It is
 * also its runner's name and only label. Renaming the repository changes none of this.
 */
export class MachineNames {
  private constructor(private readonly prefix: string) {}

  static async of({ rest, name }: Repository): Promise<MachineNames> {
    const { id, html_url } = (await rest.repos.get({ ...name })).data;
    return new MachineNames(`epm-${digest([new URL(html_url).hostname, String(id)]).slice(0, 10)}`);
  }

  ofJob(issue: number, { id, pod }: Pick<Job, "id" | "pod">): string {
    return `${this.prefix}-${issue}-${digest(pod?.takenOver?.rentedFor ?? id).slice(0, 8)}`;
  }

  /** Null for a machine that this repository did not make. */
  issueOf({ name }: Pick<Machine, "name">): number | null {
    const [, prefix, issue] = /^(epm-[0-9a-f]{10})-(\d{1,9})-[0-9a-f]{8}$/.exec(name) ?? [];
    return prefix === this.prefix ? Number(issue) : null;
  }
}
