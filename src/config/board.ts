import * as z from "zod";
import { isFinal, STATUSES, type Status } from "../protocol/names.ts";
import { keys } from "../protocol/text/validate.ts";

const PROJECT_FIX = "Give the board's URL, as in `https://github.com/orgs/my-lab/projects/3`.";
const FIELD_FIX = "Give the name of a single-select field, as in `Status`.";
const COLUMN_FIX = "Give a column's name as the board shows it, as in `In Progress`.";
const PROJECT_URL = /^(?:https?:\/\/[^/]+\/)?(orgs|users)\/([\w-]{1,100})\/projects\/(\d{1,9})(?:[/?#].*)?$/;

export interface Project {
  readonly owner: string;
  readonly number: number;
  readonly isPersonal: boolean;
}

/** The column that an issue belongs in. */
export interface Placement {
  readonly project: Project;
  readonly field: string;
  readonly column: string;
}

// The host is dropped: a board is always asked for at the repository's own GitHub.
function projectAt(url: string): Project {
  const [, kind, owner = "", number] = PROJECT_URL.exec(url) ?? [];
  return { owner, number: Number(number), isPersonal: kind === "users" };
}

const column = z.string(COLUMN_FIX).trim().min(1, COLUMN_FIX).max(200, COLUMN_FIX).optional();

export const boardSchema = keys({
  project: z.string(PROJECT_FIX).regex(PROJECT_URL, PROJECT_FIX).transform(projectAt),
  field: z.string(FIELD_FIX).min(1, FIELD_FIX).max(200, FIELD_FIX).default("Status"),
  columns: keys(Object.fromEntries([...STATUSES, "default"].map((status) => [status, column]))).optional(),
});

export type Board = z.output<typeof boardSchema>;

/** The three columns that a new board has. */
function usualColumn(status: Status): string {
  if (isFinal(status)) return "Done";
  return STATUSES.indexOf(status) < STATUSES.indexOf("approved") ? "Todo" : "In Progress";
}

/** Null if there is no board, or it has no column for this status. */
export function placementOf(board: Board | undefined, status: Status): Placement | null {
  if (!board) return null;
  const { project, field, columns } = board;
  const name = columns ? (columns[status] ?? columns.default) : usualColumn(status);
  return name ? { project, field, column: name } : null;
}

export function projectName({ owner, number, isPersonal }: Project): string {
  return `${isPersonal ? "users" : "orgs"}/${owner}/projects/${number}`;
}
