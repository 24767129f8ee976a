import type { CallFailure } from "../../agents/handover.ts";
import type { Agent } from "../../config/agents.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** One run of an agent's program. */
export interface Call {
  readonly agent: Agent;
  readonly schema: Record<string, unknown>;
  readonly mayWrite: boolean;
  readonly maySearch: boolean;
  readonly usd: number;
  readonly checkout: string;
  /** An empty folder outside the checkout. */
  readonly scratch: string;
  readonly env: Environment;
}

export interface Launch {
  readonly file: string;
  readonly args: readonly string[];
  readonly env: Environment;
}

export interface Reply {
  readonly text: string;
  /** Null if the program ended without saying. */
  readonly usd: number | null;
  readonly error: Omit<CallFailure, "log"> | null;
}

export interface Adapter {
  /** The secret variables that the program reads. */
  readonly keys: readonly string[];
  prepare(call: Call): Promise<Launch>;
  /** Called however the program ended, so that what it spent is counted. */
  read(stdout: string, call: Call): Promise<Reply>;
}

/** The lines of a program's output that are JSON. */
export function jsonLines(stdout: string): unknown[] {
  return stdout.split("\n").flatMap((line) => {
    try {
      return line.startsWith("{") ? [JSON.parse(line)] : [];
    } catch {
      return [];
    }
  });
}
