import { type Folded, lastRecorded, looksManaged, type Snapshot } from "../../pipeline/history/fold.ts";
import { commentsWithRecords } from "../../pipeline/history/history.ts";
import { NewerRecordError } from "../../pipeline/history/record.ts";
import { commentsOf, type Issue } from "../../pipeline/history/timeline.ts";
import { typeOf } from "../../pipeline/plans/issue-changes.ts";
import { referencesIn } from "../../protocol/comments/references.ts";
import { type IssueType, labelledStatus, type Status } from "../../protocol/names.ts";
import { type CleanResult, cleanResultOf, publicationOf } from "./clean-result.ts";
import { Past } from "./past.ts";
import { present } from "./present.ts";
import { recordedPast } from "./recorded.ts";
import { replayed } from "./replayed.ts";

export interface IssueView {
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

/** An `IssueView` never changes, so what is worked out from it is kept for as long as it is. */
export function perTask<Value>(compute: (task: IssueView) => Value): (task: IssueView) => Value {
  const known = new WeakMap<IssueView, Value>();
  return (task) => {
    if (!known.has(task)) known.set(task, compute(task));
    return known.get(task) as Value;
  };
}

export function isShown(labels: readonly string[], body: string): boolean {
  return looksManaged(labels, body) || publicationOf(labels) !== null;
}

export function issueViewOf(snapshot: Snapshot): IssueView {
  const { issue } = snapshot;
  const labelled = cleanResultOf(issue);
  const { folded, basis, past } = read(snapshot, labelled === null);
  // An experiment that was given its draft's label is still the experiment.
  const result = basis === "records" ? null : labelled;
  const { state } = folded;
  const parent = referencesIn(issue.body, "Parent").find((number) => number !== issue.number) ?? null;
  // Without a record the label is a fact, and a replay only an opinion.
  const status = basis === "records" ? state.status : (labelledStatus(issue.labels) ?? state.status);
  return {
    issue,
    folded,
    basis,
    status,
    type: state.type ?? typeOf(issue.labels, "experiment"),
    parent,
    past,
    result,
  };
}

type Reading = Pick<IssueView, "folded" | "basis" | "past">;

function read(snapshot: Snapshot, mayReplay: boolean): Reading {
  const { issue } = snapshot;
  const blank = (): Folded => ({
    ...lastRecorded({ ...snapshot, issue: { ...issue, labels: [], timeline: [] } }),
    issue,
  });
  try {
    const isKept = commentsWithRecords(issue, snapshot.app).length > 0;
    const folded = isKept ? present(snapshot) : null;
    if (folded?.record) return { folded, basis: "records", past: recordedPast(folded, folded.record) };
    const hasHistory = !isKept && commentsOf(issue).some(({ body }) => /<!--\s{0,8}epm:/i.test(body));
    if (mayReplay && hasHistory) return { ...replayed(blank()), basis: "replay" };
    return { folded: blank(), basis: "none", past: new Past() };
  } catch (error) {
    if (!(error instanceof NewerRecordError)) throw error;
    return { folded: blank(), basis: "newer-records", past: new Past() };
  }
}
