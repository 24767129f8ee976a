import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import packageJson from "../../../package.json" with { type: "json" };
import type { Config } from "../../config/schema.ts";
import { fullNameOf, type Repository } from "../../github/client.ts";
import { type Check, doctorChecks } from "../../install/doctor-checks.ts";
import { packagePath } from "../../install/package-root.ts";
import { smokeTest } from "../../install/smoke/smoke.ts";
import { forTerminal } from "../../local/conversation.ts";
import { count } from "../../messages/text/format.ts";
import { machineEnvironment } from "../../runner/process/step-environment.ts";
import { Store } from "../../runner/stores/store.ts";
import { printable } from "../input.ts";
import { paint } from "../output.ts";
import { type RemoteOptions, withRepository } from "../remote.ts";

const COLORS = { ok: "green", warning: "yellow", unknown: "dim", problem: "red" } as const;

interface Options extends RemoteOptions {
  readonly stores?: boolean;
  /** The pool's name, if one is given. */
  readonly smoke?: true | string;
  readonly timeout: number;
  readonly json?: boolean;
}

export function doctor(options: Options): Promise<void> {
  return withRepository(options, async (repository) => {
    const repo = fullNameOf(repository);
    const show = (check: Check): void => void (options.json || console.log(describe(check)));
    const tryStores = options.stores ? (config: Config) => storeFaults(repo, config) : null;
    const checks = options.smoke
      ? await smoke(repository, options, show)
      : await doctorChecks(repository, { version: packageJson.version, tryStores });
    if (!options.smoke) checks.forEach(show);
    const problems = checks.filter(({ result }) => result === "problem").length;
    // A smoke test that did not get to its end has not shown that anything works.
    const isCutShort = options.smoke !== undefined && checks.some(({ result }) => result === "unknown");
    const ok = problems === 0 && !isCutShort;
    const fine = isCutShort ? "not been tried to the end" : "no problem that epm can see from here";
    const verdict = `\n${repo} has ${problems === 0 ? fine : count(problems, "problem")}.`;
    console.log(options.json ? JSON.stringify({ repo, ok, checks }) : verdict);
    if (!ok) process.exitCode = 1;
  });
}

async function smoke(
  repository: Repository,
  options: Options,
  onCheck: (check: Check) => void,
): Promise<Check[]> {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
  // They quote the bot's Markdown.
  const plain = (check: Check): Check => ({
    ...check,
    message: forTerminal(check.message),
    fix: check.fix && forTerminal(check.fix),
  });
  const checks = await smokeTest(repository, {
    pool: typeof options.smoke === "string" ? options.smoke : undefined,
    minutes: options.timeout,
    stop: stop.signal,
    say: options.json ? console.error : console.log,
    onCheck: (check) => onCheck(plain(check)),
  });
  return checks.map(plain);
}

function describe({ check, link, result, message, fix }: Check): string {
  const width = link ? 17 : 13;
  const line = `${paint(COLORS[result], result.padEnd(8))}${(link ?? check).padEnd(width)}${printable(message)}`;
  return fix ? `${line}\n${" ".repeat(8 + width)}Fix: ${printable(fix)}` : line;
}

/** The same check as a job's preflight. */
async function storeFaults(repository: string, { stores }: Config): Promise<Map<string, string>> {
  const scratch = await mkdtemp(join(tmpdir(), "epm-doctor-"));
  try {
    const job = { issue: 0, job: "doctor", commit: "" };
    const store = new Store({
      ...job,
      stores,
      repository,
      scratch,
      pythonFolder: packagePath("action/python"),
      env: machineEnvironment(),
    });
    return new Map(
      (await store.preflight(Object.keys(stores), [])).map(({ what, detail }) => [what, detail]),
    );
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
