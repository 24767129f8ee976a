import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { delimiter } from "node:path";

// `action/python/epm/__main__.py` has the other side. This file imports no library, so that a job can
// start its Python first, and load the rest of its code meanwhile.

const KILL_DELAY = 5_000;
const STDERR_KEPT = 2_000;

/** Runs the stores' operations. A start can take longer than a call, so one process is kept for the next, until `close`. */
export class StorePython {
  private idle: Worker | null = null;
  private isClosed = false;

  /** `env` is the whole environment of the processes. `EPM_PYTHON` in it names the interpreter. */
  constructor(
    private readonly folder: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  startEarly(): void {
    this.idle ??= new Worker(this.folder, this.env);
  }

  /** Resolves to the reply's JSON. Calls may overlap, and each then has a process of its own. */
  async call(operation: string, request: object, stop?: AbortSignal): Promise<string> {
    stop?.throwIfAborted();
    const kept = this.idle;
    this.idle = null;
    const worker = kept ?? new Worker(this.folder, this.env);
    const terminate = (): void => worker.terminate();
    stop?.addEventListener("abort", terminate);
    const reply = await worker.ask(JSON.stringify({ ...request, operation }));
    stop?.removeEventListener("abort", terminate);
    if (stop?.aborted || worker.hasEnded || this.idle || this.isClosed) await worker.close();
    else this.idle = worker;
    stop?.throwIfAborted();
    // It was gone before it read the request, as after a step's `pkill python`.
    if (kept && reply === "") return this.call(operation, request, stop);
    if (worker.isMissing)
      throw new Error(
        `There is no \`${worker.program}\`. Install Python 3.9 or newer, or set EPM_PYTHON to one.`,
      );
    if (!reply.endsWith("\n") && worker.failure)
      throw new Error(`The store's ${operation} failed: ${worker.failure}`);
    return reply;
  }

  async close(): Promise<void> {
    const { idle } = this;
    this.idle = null;
    this.isClosed = true;
    await idle?.close();
  }
}

class Worker {
  readonly program: string;
  hasEnded = false;
  isMissing = false;
  failure: string | null = null;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly ended: Promise<void>;
  private stdout = "";
  private stderr = "";
  private onReply = (): void => {};

  constructor(folder: string, env: NodeJS.ProcessEnv) {
    this.program = env.EPM_PYTHON || "python3";
    this.child = spawn(this.program, ["-B", "-m", "epm", "serve"], {
      cwd: folder,
      env: { ...env, PYTHONPATH: [folder, env.PYTHONPATH].filter(Boolean).join(delimiter) },
    });
    this.child.on("error", (error: NodeJS.ErrnoException) => {
      this.isMissing = error.code === "ENOENT";
      this.stderr = error.message;
    });
    const stopWithUs = (): void => void this.child.kill();
    process.on("exit", stopWithUs);
    this.ended = new Promise((resolve) =>
      this.child.on("close", (code, signal) => {
        process.off("exit", stopWithUs);
        this.hasEnded = true;
        if (code !== 0) this.failure = this.stderr.trimEnd() || `Python ended with ${signal ?? code}.`;
        this.onReply();
        resolve();
      }),
    );
    this.child.stdin.on("error", () => {});
    this.child.stdout.setEncoding("utf8").on("data", (text: string) => {
      this.stdout += text;
      if (text.endsWith("\n")) this.onReply();
    });
    this.child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.stderr = (this.stderr + text).slice(-STDERR_KEPT);
    });
  }

  /** Resolves to what it has written when it ends a line, or has ended. */
  async ask(request: string): Promise<string> {
    if (!this.hasEnded)
      await new Promise<void>((resolve) => {
        this.onReply = resolve;
        this.child.stdin.write(`${request}\n`);
      });
    const reply = this.stdout;
    this.stdout = "";
    return reply;
  }

  terminate(): void {
    this.child.kill();
    setTimeout(() => this.child.kill("SIGKILL"), KILL_DELAY).unref();
  }

  close(): Promise<void> {
    this.child.stdin.end();
    return this.ended;
  }
}
