import type { Exit } from "../process/process-tree.ts";
import type { ShellCommand } from "../process/shell-step.ts";

// What the supervisor and a task on a compute node tell each other: lines of JSON, through `srun`.

/** The same for every node. */
export interface Start extends ShellCommand {
  /** The cell's places among the allocation's GPUs on each node. */
  readonly places: readonly number[];
  readonly nodes: number;
  readonly master: { readonly host: string; readonly port: number };
}

export type Order =
  { readonly start: Start } | { readonly stop: number } | { readonly kill: true } | { readonly stacks: true };

export interface NodeFacts {
  readonly host: string;
  readonly port: number;
  /** The model of each of the allocation's GPUs there. */
  readonly models: readonly (string | null)[];
  readonly driver: string | null;
}

/** Each is short, since `srun` keeps only short lines of different nodes apart. */
export type Report = { readonly rank: number } & (
  | { readonly hello: NodeFacts }
  | {
      readonly gpus: readonly {
        readonly place: number;
        readonly use: number;
        readonly isSpinning: boolean;
      }[];
    }
  | { readonly warned: true }
  | { readonly stacks: true }
  | { readonly exit: Exit }
);

/** A file has one writer, since appending from two hosts is not safe on a network file system. */
export function logOfRank(logFile: string, rank: number): string {
  return rank === 0 ? logFile : `${logFile}.rank-${rank}`;
}
