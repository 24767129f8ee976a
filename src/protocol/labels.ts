import { CLEAN_RESULT_LABELS, ISSUE_TYPES, isFinal, KEEP_LABEL, STATUSES, type Status } from "./names.ts";

export interface Label {
  readonly name: string;
  readonly color: string;
  readonly description: string;
}

function colorOf(status: Status): string {
  if (status === "blocked") return "d73a4a";
  if (status === "plan-pending" || status === "awaiting-promotion") return "fbca04";
  if (status === "running" || status === "uploading") return "1d76db";
  return status === "archived" ? "cfd3d7" : isFinal(status) ? "0e8a16" : "c5def5";
}

function family(color: string, descriptions: Readonly<Record<string, string>>): Label[] {
  return Object.entries(descriptions).map(([name, description]) => ({ name, color, description }));
}

const ENDS_IN: Readonly<Record<string, string>> = {
  experiment: "Ends in a run and its results",
  campaign: "A question and a budget, for many experiments",
};

/** Every label that epm sets or reads. A form applies a label only if it exists. */
export const LABELS: readonly Label[] = [
  ...STATUSES.map((status) => ({
    name: `status:${status}`,
    color: colorOf(status),
    description: "Set by epm. Adding it by hand asks for that move.",
  })),
  ...ISSUE_TYPES.map((type) => ({
    name: `type:${type}`,
    color: "5319e7",
    description: ENDS_IN[type] ?? "Ends in reviewed and tested code",
  })),
  ...family("bfdadc", {
    "compute:small": "Under 5 GPU-hours",
    "compute:medium": "5 to 20 GPU-hours",
    "compute:large": "Over 20 GPU-hours; takes approve-large",
  }),
  ...family("f9d0c4", {
    "prio:critical": "First in its pool's queue",
    "prio:high": "Early in its pool's queue",
    "prio:medium": "The usual place in its pool's queue",
    "prio:low": "Last in its pool's queue",
  }),
  ...family("d4c5f9", { "cap:3": "Three rounds for every review", "cap:5": "Five rounds for every review" }),
  ...family("fef2c0", {
    [KEEP_LABEL]: "Holds a rented machine for a while after its job",
    "pod:running": "Set by epm: a machine is rented, or is being asked for",
    "pod:stopped": "Set by epm: a stopped machine holds unverified files",
    "pod:deleted": "Set by epm: every machine that this issue rented is deleted",
  }),
  ...family("c2e0c6", {
    [CLEAN_RESULT_LABELS.draft]: "A write-up that is not yet promoted",
    [CLEAN_RESULT_LABELS.published]: "A published result",
    [CLEAN_RESULT_LABELS.superseded]: "A result that a later one replaces",
  }),
];
