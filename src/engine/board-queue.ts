import { LRUCache } from "lru-cache";
import { keyOf, type Repository } from "../github/client.ts";
import type { Boards } from "./boards.ts";
import { IssueQueue } from "./issue-queue.ts";
import { ISSUES_REMEMBERED, type Memory } from "./memory.ts";

/** One process's moves on boards. They are apart from its reconciles, which never wait for a board. */
export class BoardQueue {
  private readonly queue = new IssueQueue(1);
  /** Each issue's last placement that the board is known to show, as JSON. */
  private readonly placed = new LRUCache<string, string>(ISSUES_REMEMBERED);
  private readonly unplaced = new Map<string, readonly [Repository, number]>();
  private isStopped = false;

  constructor(
    private readonly boards: Boards | undefined,
    /** Asked when the issue's turn has come, so that only its newest placement is written. */
    private readonly placementOf: (repository: Repository, number: number) => Memory["placement"],
  ) {}

  request(repository: Repository, number: number): void {
    const key = keyOf(repository, number);
    this.queue.request(repository.name.owner, key, async () => {
      const placement = this.placementOf(repository, number);
      const wanted = JSON.stringify(placement);
      this.unplaced.delete(key);
      if (this.isStopped || !this.boards || !placement || this.placed.get(key) === wanted) return;
      // A move that seems to fail may have been made.
      this.placed.delete(key);
      if (await this.boards.place(repository, number, placement)) this.placed.set(key, wanted);
      else this.unplaced.set(key, [repository, number]);
    });
  }

  /** The moves that had to wait. */
  retry(isAsked: (repository: Repository) => boolean): void {
    for (const [repository, number] of [...this.unplaced.values()])
      if (isAsked(repository)) this.request(repository, number);
  }

  get isIdle(): boolean {
    return this.queue.isIdle;
  }

  idle(): Promise<void> {
    return this.queue.idle();
  }

  stop(): Promise<void> {
    this.isStopped = true;
    return this.idle();
  }
}
