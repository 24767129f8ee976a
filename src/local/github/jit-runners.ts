import { randomUUID } from "node:crypto";

export interface JitRunnerRow {
  readonly id: number;
  readonly name: string;
  readonly labels: readonly string[];
  readonly secret: string;
  isOnline: boolean;
  isBusy: boolean;
}

/** Runners that serve one job. Like the machines that they run on, they do not outlive `epm local`. */
export class JitRunners {
  readonly rows = new Map<number, JitRunnerRow>();
  /** Where a runner joins, and where its program is. Both are set by whatever hosts the machines. */
  port = 0;
  download = async (): Promise<{ url: string; sha256: string }> => ({
    url: "http://127.0.0.1/runner.tar.gz",
    sha256: "0".repeat(64),
  });
  /** The embedded runner is number 1. */
  private lastId = 1;

  named(name: string): JitRunnerRow | undefined {
    return [...this.rows.values()].find((row) => row.name === name);
  }

  register(name: string, labels: readonly string[]): { row: JitRunnerRow; config: string } {
    const row = { id: ++this.lastId, name, labels, secret: randomUUID(), isOnline: false, isBusy: false };
    this.rows.set(row.id, row);
    return {
      row,
      config: Buffer.from(JSON.stringify({ port: this.port, secret: row.secret })).toString("base64"),
    };
  }

  /** Null for a config that has been used or withdrawn. */
  join(secret: string): JitRunnerRow | null {
    const row = [...this.rows.values()].find((one) => one.secret === secret && !one.isOnline);
    if (row) row.isOnline = true;
    return row ?? null;
  }
}
