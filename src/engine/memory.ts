import type { Placement } from "../config/board.ts";
import type { AwaitedReplies } from "../pipeline/requests/replies.ts";

/** A cache's size. Not `max`, which takes the room for all of them at once. */
export const ISSUES_REMEMBERED = { maxSize: 20_000, sizeCalculation: (): number => 1 };

/** What is remembered about an issue. It only saves calls: losing it changes no outcome. */
export interface Memory {
  /** Our newest comment, or the newest that a listing showed, which a later read must include before it is trusted. */
  written?: { readonly id: string; readonly at: number };
  /** The newest comment that a webhook has announced. */
  announced?: { readonly id: string; readonly at: number };
  /** When each job was last dispatched. */
  readonly dispatched: Map<string, number>;
  readonly cancelled: Set<string>;
  /** A job has reported, so its run is seconds from its end. */
  awaitsRunEnd?: boolean;
  awaited?: AwaitedReplies;
  /** The commit whose checks the issue is waiting for. */
  awaitsChecksOn?: string | null;
  /** The issue's `updatedAt` and the config's digest at the last finished reconcile, and when they were read. */
  settled?: { readonly updatedAt: number; readonly config: string; readonly readAt: number };
  /** How many reconciles in a row have failed. */
  failures?: number;
  /** The runs that the sweep watches for the issue. */
  watched?: readonly string[];
  /** Its card has been left until other issues have had their answers, and so have the reactions to these comments. */
  postponed?: readonly string[];
  /** The sequence number of the last record whose freed slots the waiting issues were woken for. */
  wokeQueueFor?: number;
  /** Its campaign or its experiments, and what each was last woken for. */
  woke?: ReadonlyMap<number, string>;
  /** Money is lost unless the issue is looked at by some time past this one. */
  needsTimerAfter?: number;
  /** Where the issue belongs on the board. */
  placement?: Placement | null;
}

export function emptyMemory(): Memory {
  return { dispatched: new Map(), cancelled: new Set() };
}
