import * as z from "zod";
import { LOOP_NAMES } from "../../protocol/names.ts";
import { memoize } from "../../protocol/text/memoize.ts";
import { pack, unpack } from "../../protocol/text/packed.ts";
import { plainCopy } from "../../protocol/text/plain-copy.ts";
import { type State, stateSchema } from "../state/state.ts";
import type { Comment, Item } from "./timeline.ts";

const RECORD_FORMAT = 1;

/**
 * Which events a record covers. Comments and other events are marked apart, and neither by
 * position: a comment can be deleted, and a label event can appear seconds late.
 */
const coverage = z.object({
  comment: z.string().regex(/^\d{1,30}$/),
  eventsAt: z.number(),
  /** The covered events of the second `eventsAt`. */
  events: z.array(z.string()),
});

const recordSchema = z.object({
  sequence: z.number().int(),
  covers: coverage,
  outcomes: z.array(z.object({ event: z.string(), result: z.string() })),
  /** Stands in for the config while the file is invalid. */
  rules: z.object({
    roles: z.record(z.string(), z.string()),
    caps: z.record(z.enum(LOOP_NAMES), z.number()),
    trusted_bots: z.array(z.string()),
  }),
  state: stateSchema,
});

export type Coverage = z.output<typeof coverage>;
export type IssueRecord = z.output<typeof recordSchema>;

export const NOTHING_COVERED: Coverage = { comment: "0", eventsAt: 0, events: [] };

export function isCovered(item: Item, covers: Coverage): boolean {
  if (item.type === "comment") return isAtMost(item.id, covers.comment);
  return item.at < covers.eventsAt || (item.at === covers.eventsAt && covers.events.includes(item.id));
}

/** An id may not fit in a number. Nearly all do, and a fold compares every comment's. */
function isAtMost(id: string, limit: string): boolean {
  return id.length <= 15 && limit.length <= 15 ? Number(id) <= Number(limit) : BigInt(id) <= BigInt(limit);
}

export function cover(item: Item, covers: Coverage): Coverage {
  if (isCovered(item, covers)) return covers;
  if (item.type === "comment") return { ...covers, comment: item.id };
  return {
    ...covers,
    eventsAt: item.at,
    events: [...(item.at === covers.eventsAt ? covers.events : []), item.id],
  };
}

/** GitHub refuses a comment of more than 65,536 characters. */
const LONGEST_RECORD = 64_000;

export function encodeRecord(record: IssueRecord): string {
  const payload = pack(record);
  if (payload.length > LONGEST_RECORD) {
    const { issue, jobs } = record.state;
    throw new Error(
      `The record of issue ${issue}, with its ${jobs.length} jobs, takes ${payload.length} characters, and the limit is ${LONGEST_RECORD}. Cancel its runs by hand, and go on in a new issue.`,
    );
  }
  return `<!-- epm-record ${RECORD_FORMAT} ${payload} -->`;
}

export class NewerRecordError extends Error {}

/** A record is a comment's last line, which the engine always writes itself. */
export const recordLine = memoize((body): { format: number; payload: string } | null => {
  const text = body.trimEnd();
  const match = /^<!-- epm-record (\d{1,4}) ([\w+/=]+) -->$/.exec(text.slice(text.lastIndexOf("\n") + 1));
  return match ? { format: Number(match[1]), payload: match[2] ?? "" } : null;
});

/** Null if the comment's record cannot be read. */
export function decodeRecord(comment: Comment): IssueRecord | null {
  return plainCopy(frozenRecord(comment));
}

/** The same without the copy, for those who only read it. */
export function frozenRecord(comment: Comment): IssueRecord | null {
  const line = recordLine(comment.body);
  if (!line) return null;
  if (line.format > RECORD_FORMAT) {
    throw new NewerRecordError(
      `Comment ${comment.id} holds a record of format ${line.format}. Upgrade epm to read it.`,
    );
  }
  return recordIn(`${comment.id} ${line.payload}`);
}

const recordIn = memoize((idAndPayload): IssueRecord | null => {
  const [id = "", payload = ""] = idAndPayload.split(" ");
  const record = recordSchema.safeParse(unpack(payload)).data;
  if (record) pointAtComment(record.state, id);
  return record ?? null;
});

/** A record cannot know the id of its own comment, so it leaves those places empty. */
export function pointAtComment(state: State, id: string): void {
  if (state.clarify.verdict !== null) state.clarify.comment ??= id;
  if (state.attempt.writeUp) state.attempt.writeUp.comment ??= id;
  for (const { past, current } of Object.values(state.loops)) {
    for (const verdict of [...past, current].flatMap((round) => round?.verdicts ?? []))
      verdict.comment ??= id;
  }
  if (state.loops.interpretation.current) state.loops.interpretation.current.comment ??= id;
  if (state.lastPlan) state.lastPlan.comment ??= id;
  if (!state.plan) return;
  state.plan.comment ??= id;
  state.plan.shownIn ??= id;
  if (state.loops.plan.current) state.loops.plan.current.comment ??= state.plan.comment;
}
