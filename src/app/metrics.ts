import type { Logger } from "pino";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Attempt } from "../engine/attempt.ts";
import type { Call } from "../github/transport.ts";

/** No label holds an account's, a repository's or an issue's name: those go to the log alone. */
export class Metrics {
  readonly registry = new Registry();
  readonly webhooks = this.counter("webhooks", "Deliveries with a valid signature", "event");
  readonly sweeps = this.counter("sweeps", "Sweeps of a repository", "outcome");
  readonly boardUpdates = this.counter("board_updates", "Looks at a board", "outcome");
  readonly runRequests = this.counter("run_requests", "Requests from long jobs", "status");
  private readonly reconciles = this.counter("reconciles", "Reconciles of an issue", "outcome");
  private readonly calls = this.counter("github_calls", "Calls to GitHub", "kind", "status");
  private readonly throttles = this.counter("github_throttles", "Calls that GitHub throttled");
  private readonly durations = new Histogram({
    name: "epm_reconcile_seconds",
    help: "How long a reconcile takes, with its waits for GitHub",
    buckets: [0.1, 0.5, 1, 2, 5, 10, 30, 60, 300, 3_600],
    registers: [this.registry],
  });

  constructor(private readonly log: Logger) {}

  gauge(name: string, help: string, read: () => Promise<number>): void {
    new Gauge({
      name: `epm_${name}`,
      help,
      registers: [this.registry],
      async collect() {
        this.set(await read().catch(() => Number.NaN));
      },
    });
  }

  readonly onAttempt = ({ issue, hasFailed, seconds }: Attempt): void => {
    this.reconciles.inc({ outcome: hasFailed ? "failed" : "done" });
    this.durations.observe(seconds);
    if (!hasFailed) this.log.debug({ issue, seconds }, "Reconciled");
  };

  readonly onCall = ({ method, url, isRead, status, throttle }: Call): void => {
    this.calls.inc({ kind: isRead ? "read" : "write", status: status ?? "none" });
    if (throttle) {
      this.throttles.inc();
      this.log.warn({ method, url, seconds: throttle / 1_000 }, "GitHub asked for a pause");
    } else if (isRead) this.log.trace({ method, url, status }, "Read from GitHub");
    else this.log.info({ method, url, status }, "Wrote to GitHub");
  };

  private counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `epm_${name}_total`, help, labelNames, registers: [this.registry] });
  }
}
