import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import type { JitRunnerRow } from "../github/jit-runners.ts";

export interface StepOrder {
  readonly program: string;
  /** What Actions sets, beside the runner's own environment. */
  readonly env: NodeJS.ProcessEnv;
  readonly log: string;
}

export interface RunningStep {
  readonly exitCode: Promise<number | null>;
  kill(signal: NodeJS.Signals): void;
}

/** This side of the connection to `fixtures/runner`: one line for each order, and one for each exit. */
export class JoinedRunner {
  isLost = false;

  private constructor(
    readonly row: JitRunnerRow,
    private readonly socket: Socket,
    private readonly lines: AsyncIterator<string>,
  ) {
    socket.on("close", () => {
      this.isLost = true;
    });
  }

  static async greet(
    socket: Socket,
    join: (secret: string) => JitRunnerRow | null,
  ): Promise<JoinedRunner | null> {
    socket.on("error", () => {});
    const lines = createInterface(socket)[Symbol.asyncIterator]();
    const row = join((await lines.next().catch(() => null))?.value ?? "");
    if (!row) socket.destroy();
    return row && new JoinedRunner(row, socket, lines);
  }

  start(order: StepOrder): RunningStep {
    this.send(order);
    const exitCode = this.lines.next().then(
      ({ done, value }) => (done ? null : Number(value)),
      () => null,
    );
    void exitCode.then((code) => {
      this.isLost ||= code === null;
    });
    return { exitCode, kill: (signal) => this.send({ signal }) };
  }

  dismiss(): void {
    this.socket.end();
  }

  private send(message: object): void {
    if (this.socket.writable) this.socket.write(`${JSON.stringify(message)}\n`);
  }
}
