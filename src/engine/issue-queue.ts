import PQueue from "p-queue";

export const ISSUES_AT_ONCE = 8;

/** Runs one task at a time for each key. Requests that arrive meanwhile merge into one more run. */
export class IssueQueue {
  private readonly lanes = new Map<string, PQueue>();
  private readonly phases = new Map<string, "waiting" | "running" | "running-again">();

  constructor(private readonly concurrency = ISSUES_AT_ONCE) {}

  /** Lanes do not share slots, so a throttled one delays no other. `task` must not reject. */
  request(lane: string, key: string, task: () => Promise<void>): void {
    const phase = this.phases.get(key);
    if (phase === "running") this.phases.set(key, "running-again");
    if (phase) return;
    this.phases.set(key, "waiting");
    const queue = this.lanes.get(lane) ?? new PQueue({ concurrency: this.concurrency });
    this.lanes.set(lane, queue);
    void queue.add(async () => {
      this.phases.set(key, "running");
      await task();
      const again = this.phases.get(key) === "running-again";
      this.phases.delete(key);
      if (again) this.request(lane, key, task);
    });
  }

  /** Whether a run for the key has yet to begin. */
  isPending(key: string): boolean {
    return (this.phases.get(key) ?? "running") !== "running";
  }

  hasWaiting(lane: string): boolean {
    return (this.lanes.get(lane)?.size ?? 0) > 0;
  }

  get size(): number {
    return this.phases.size;
  }

  get isIdle(): boolean {
    return this.phases.size === 0;
  }

  async idle(): Promise<void> {
    while (!this.isIdle) await Promise.all([...this.lanes.values()].map((queue) => queue.onIdle()));
  }
}
