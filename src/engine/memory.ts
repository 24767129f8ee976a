import type { Listening } from "../pipeline/replies.ts";

/** What one process remembers about an issue. It only saves calls: losing it changes no outcome. */
export interface Memory {
  /** Our newest comment, which a later read must include before it is believed. */
  written?: { readonly id: string; readonly at: number };
  /** The newest comment that a webhook has announced. */
  announced?: { readonly id: string; readonly at: number };
  /** When each job was last dispatched. */
  readonly dispatched: Map<string, number>;
  readonly cancelled: Set<string>;
  listening?: Listening;
  /** The commit whose checks the issue is waiting for. */
  awaitsChecksOn?: string | null;
  /** The issue's `updatedAt` at the last finished reconcile, and when it was read. */
  settled?: { readonly updatedAt: number; readonly readAt: number };
}

export function emptyMemory(): Memory {
  return { dispatched: new Map(), cancelled: new Set() };
}
