import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { count } from "../messages/text/format.ts";
import type { Catalog } from "./catalog.ts";

/** How long a page waits for a refresh, before it shows what is known. */
const TIMEOUT = 1_500;

/** Keeps a catalog fresh while somebody is looking. With no page open, it makes no call. */
export class Watcher {
  private readonly run = randomUUID().slice(0, 8);
  private refreshing: Promise<void> | null = null;
  private dueAt = 0;
  private isLoaded = false;
  private problem: string | null = null;

  constructor(
    private readonly catalog: Catalog,
    private readonly interval: number,
    /** The last part of loading. */
    private readonly prepare: () => Promise<void>,
  ) {}

  /** Differs whenever a page might. */
  get version(): string {
    return `${this.run}-${this.catalog.version}-${this.caveat?.length ?? 0}`;
  }

  get hasFailed(): boolean {
    return this.problem !== null;
  }

  get caveat(): string | null {
    if (this.problem)
      return `GitHub did not answer properly (${this.problem}). This is what was last read; epm keeps trying.`;
    const { unread } = this.catalog;
    return this.isLoaded
      ? null
      : `Still reading the repository${unread > 0 ? `: ${count(unread, "issue")} to go` : ""}.`;
  }

  /** Something is known to have changed. */
  expire(): void {
    this.dueAt = 0;
  }

  async freshen(): Promise<void> {
    const caughtUp = async (): Promise<void> => {
      await this.refreshing;
      if (Date.now() >= this.dueAt) this.refreshing ??= this.refresh();
      await this.refreshing;
    };
    await Promise.race([caughtUp(), sleep(this.problem ? 0 : TIMEOUT, null, { ref: false })]);
  }

  private async refresh(): Promise<void> {
    this.dueAt = Date.now() + this.interval;
    try {
      await this.catalog.refresh();
      if (!this.isLoaded) await this.prepare();
      [this.isLoaded, this.problem] = [true, null];
    } catch (error) {
      this.problem = (error as Error).message;
    }
    this.refreshing = null;
  }
}
