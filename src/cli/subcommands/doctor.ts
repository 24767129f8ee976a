import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import packageJson from "../../../package.json" with { type: "json" };
import type { Config } from "../../config/schema.ts";
import { fullNameOf } from "../../github/client.ts";
import { type Check, doctorChecks } from "../../install/doctor-checks.ts";
import { packagePath } from "../../install/package-root.ts";
import { count } from "../../messages/text/format.ts";
import { machineEnvironment } from "../../runner/process/step-environment.ts";
import { Store } from "../../runner/stores/store.ts";
import { printable } from "../input.ts";
import { paint } from "../output.ts";
import { type RemoteOptions, withRepository } from "../remote.ts";

const COLORS = { ok: "green", warning: "yellow", unknown: "dim", problem: "red" } as const;

export function doctor(
  options: RemoteOptions & { readonly stores?: boolean; readonly json?: boolean },
): Promise<void> {
  return withRepository(options, async (repository) => {
    const repo = fullNameOf(repository);
    const tryStores = options.stores ? (config: Config) => storeFaults(repo, config) : null;
    const checks = await doctorChecks(repository, { version: packageJson.version, tryStores });
    const problems = checks.filter(({ result }) => result === "problem").length;
    const verdict = `\n${repo} has ${problems === 0 ? "no problem that epm can see from here" : count(problems, "problem")}.`;
    console.log(
      options.json
        ? JSON.stringify({ repo, ok: problems === 0, checks })
        : [...checks.map(describe), verdict].join("\n"),
    );
    if (problems > 0) process.exitCode = 1;
  });
}

function describe({ check, result, message, fix }: Check): string {
  const line = `${paint(COLORS[result], result.padEnd(8))}${check.padEnd(13)}${printable(message)}`;
  return fix ? `${line}\n${" ".repeat(21)}Fix: ${printable(fix)}` : line;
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
