import { type Folded, lastRecorded, looksManaged, type Snapshot } from "../../pipeline/fold.ts";
import { carriersOf } from "../../pipeline/history.ts";
import { typeOf } from "../../pipeline/issue-changes.ts";
import { decodeRecord, type IssueRecord, NewerRecordError } from "../../pipeline/record.ts";
import type { Round, State } from "../../pipeline/state.ts";
import { type Comment, commentsOf, type Issue } from "../../pipeline/timeline.ts";
import { type IssueType, LOOP_NAMES, labelledStatus, type Status } from "../../protocol/names.ts";
import { referencesIn } from "../../protocol/references.ts";
import { replay } from "../../replay/replay.ts";
import { type CleanResult, cleanResultOf, standingOf } from "./clean-result.ts";
import { Past } from "./past.ts";
import { present } from "./present.ts";

export interface Task {
  readonly issue: Issue;
  readonly folded: Folded;
  /** Where the state comes from: the bot's records, a replay of an issue that has none, or nowhere. */
  readonly basis: "records" | "replay" | "none" | "newer-records";
  readonly status: Status;
  readonly type: IssueType | null;
  readonly parent: number | null;
  readonly past: Past;
  /** Set if the issue is a clean result, and so no work of its own. */
  readonly result: CleanResult | null;
}

export function isShown(labels: readonly string[], body: string): boolean {
  return looksManaged(labels, body) || standingOf(labels) !== null;
}

export function taskOf(snapshot: Snapshot): Task {
  const { issue } = snapshot;
  const result = cleanResultOf(issue);
  const { folded, basis, past } = read(snapshot, result === null);
  const { state } = folded;
  const parent = referencesIn(issue.body, "Parent").find((number) => number !== issue.number) ?? null;
  // Without a record the label is a fact, and a replay only an opinion.
  const status = basis === "records" ? state.status : (labelledStatus(issue.labels) ?? state.status);
  return {
    issue,
    folded,
    basis,
    status,
    type: state.type ?? typeOf(issue.labels, true),
    parent,
    past,
    result,
  };
}

type Reading = Pick<Task, "folded" | "basis" | "past">;

function read(snapshot: Snapshot, mayReplay: boolean): Reading {
  const { issue } = snapshot;
  const blank = (): Folded => ({
    ...lastRecorded({ ...snapshot, issue: { ...issue, labels: [], timeline: [] } }),
    issue,
  });
  try {
    const isKept = carriersOf(issue, snapshot.app).length > 0;
    const folded = isKept ? present(snapshot) : null;
    if (folded?.record) return { folded, basis: "records", past: recordedPast(folded, folded.record) };
    const hasHistory = !isKept && commentsOf(issue).some(({ body }) => /<!--\s{0,8}epm:/i.test(body));
    return mayReplay && hasHistory ? replayed(blank()) : { folded: blank(), basis: "none", past: new Past() };
  } catch (error) {
    if (!(error instanceof NewerRecordError)) throw error;
    return { folded: blank(), basis: "newer-records", past: new Past() };
  }
}

function recordedPast({ issue, policy }: Folded, newest: IssueRecord): Past {
  const past = new Past();
  let sequence = 0;
  for (const carrier of carriersOf(issue, policy.app)) {
    const record = carrier.edit ? null : decodeRecord(carrier);
    // Of two with one number the first stands, and none that the engine rejected comes after its newest.
    if (record?.state.issue !== issue.number || record.sequence <= sequence) continue;
    if (record.sequence > newest.sequence) continue;
    sequence = record.sequence;
    past.see(record.state, carrier.at, carrier.id);
    for (const { event, result } of record.outcomes) {
      const isAccepted = result === "accepted";
      past.answer(
        event,
        isAccepted ? null : { kind: "refused", code: result, reason: reasonIn(carrier, event, result) },
      );
    }
  }
  return past;
}

/** A record keeps only a refusal's code. The words are in its comment, on a line that ends with that code. */
function reasonIn({ body }: Comment, event: string, code: string): string {
  const ending = ` (\`${code}\`)`;
  const lines = body.split("\n").filter((line) => line.endsWith(ending));
  const line = lines.find((one) => one.includes(`#issuecomment-${event})`)) ?? lines[0];
  return line?.slice(0, -ending.length) ?? "The bot's answer is further down.";
}

function replayed(blank: Folded): Reading {
  const past = new Past();
  const comments = commentsOf(blank.issue).map((one) => ({ ...one, actor: { ...one.actor, bot: false } }));
  const states = new Map<number, State>();
  let folded = blank;
  const { findings, notes } = replay({ ...blank.issue, timeline: comments }, (made, policy, place) => {
    const state = withoutCommits(made);
    folded = { ...blank, state, policy };
    states.set(place, state);
  });
  for (const [place, state] of states)
    past.see(state, comments[place - 1]?.at ?? blank.issue.createdAt, comments[place - 1]?.id ?? null);
  for (const [kind, list] of [["skipped", findings] as const, ["refused", notes] as const]) {
    for (const { comment, code, message } of list)
      past.answer(comments[comment - 1]?.id ?? "", { kind, code, reason: message });
  }
  return { folded, basis: "replay", past };
}

/** Replay makes its commits up, so none may be shown. */
function withoutCommits(state: State): State {
  const bare = (round: Round): Round => ({ ...round, commit: null });
  const loops = { ...state.loops };
  for (const name of LOOP_NAMES) {
    const { past, current } = loops[name];
    loops[name] = { ...loops[name], past: past.map(bare), current: current && bare(current) };
  }
  return { ...state, loops, cleared: null };
}
