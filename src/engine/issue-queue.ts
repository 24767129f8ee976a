export const ISSUES_AT_ONCE = 8;

interface Lane {
  /** By key, in the order of their turns. */
  readonly waiting: Map<string, () => Promise<void>>;
  busy: number;
}

/**
 * Runs one task at a time for each key. Requests that arrive meanwhile merge into one more run.
 * Thousands can wait, so each takes only a map's entry, and not the promises and closures of a `PQueue`.
 */
export class IssueQueue {
  private readonly lanes = new Map<string, Lane>();
  private readonly workers = new Set<Promise<void>>();
  private readonly phases = new Map<string, "waiting" | "running" | "running-again">();

  constructor(private readonly concurrency = ISSUES_AT_ONCE) {}

  /** Lanes do not share slots, so a throttled one delays no other. `task` must not reject. */
  request(lane: string, key: string, task: () => Promise<void>): void {
    const phase = this.phases.get(key);
    if (phase === "running") this.phases.set(key, "running-again");
    if (phase) return;
    this.phases.set(key, "waiting");
    const own = this.lanes.get(lane) ?? { waiting: new Map(), busy: 0 };
    this.lanes.set(lane, own);
    own.waiting.set(key, task);
    if (own.busy >= this.concurrency) return;
    const worker = this.work(lane, own).finally(() => this.workers.delete(worker));
    this.workers.add(worker);
  }

  private async work(name: string, lane: Lane): Promise<void> {
    lane.busy++;
    // The loop sees what is added meanwhile, and skips what other workers have taken.
    for (const [key, task] of lane.waiting) {
      lane.waiting.delete(key);
      this.phases.set(key, "running");
      await task();
      const again = this.phases.get(key) === "running-again";
      this.phases.delete(key);
      if (again) this.request(name, key, task);
    }
    lane.busy--;
  }

  /** Whether a run for the key has yet to begin. */
  isPending(key: string): boolean {
    return (this.phases.get(key) ?? "running") !== "running";
  }

  hasWaiting(lane: string): boolean {
    return (this.lanes.get(lane)?.waiting.size ?? 0) > 0;
  }

  get size(): number {
    return this.phases.size;
  }

  get isIdle(): boolean {
    return this.phases.size === 0;
  }

  async idle(): Promise<void> {
    while (!this.isIdle) await Promise.all(this.workers);
  }
}
