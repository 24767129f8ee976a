import { createInterface } from "node:readline/promises";
import { execa } from "execa";
import packageJson from "../../../package.json" with { type: "json" };
import type { Hosting } from "../../config/hosting.ts";
import { createLabel, missingLabels } from "../../github/issues/labels.ts";
import { agentGuideChanges } from "../../install/agent-guide.ts";
import { applyChanges, type Change, planInstallation } from "../../install/changes.ts";
import { ACTION_FOLDER, isActionFile } from "../../install/shipped-files.ts";
import { repositoryRoot } from "../../local/output-of.ts";
import { count } from "../../messages/text/format.ts";
import type { Label } from "../../protocol/labels.ts";
import { paint } from "../output.ts";
import { type RemoteOptions, withRepository } from "../remote.ts";

interface Options extends RemoteOptions {
  readonly host?: Hosting["host"];
  readonly dryRun?: boolean;
  readonly yes?: boolean;
  readonly force?: boolean;
  readonly agentGuide?: boolean;
  readonly labels: boolean;
  readonly json?: boolean;
}

const REMARKS: Readonly<Partial<Record<Change["action"], string>>> = {
  keep: "your change is kept",
  merge: "your edit is kept, and the new version merged in",
  conflict: "yours is kept, and the new version goes beside it as .new",
};

export async function init(options: Options): Promise<void> {
  const root = await repositoryRoot();
  const { host, changes: all } = planInstallation(root, { ...options, version: packageJson.version });
  const changes = [...all, ...agentGuideChanges(root, options.agentGuide ?? false)].filter(
    ({ action }) => action !== "unchanged",
  );
  let labelProblem: string | null = null;
  const orNone = (error: Error): Label[] => {
    labelProblem = error.message;
    return [];
  };
  const labels = options.labels ? await withRepository(options, missingLabels).catch(orNone) : [];
  const writes = changes.filter(({ action }) => action !== "keep");
  const say = options.json ? () => {} : console.log;
  for (const line of describe(changes, labels)) say(line);

  const hasWork = writes.length + labels.length > 0;
  const isApplied = !options.dryRun && (!hasWork || options.yes || options.json || (await confirm()));
  const created: string[] = [];
  if (isApplied) applyChanges(root, writes);
  if (isApplied && labels.length > 0) {
    await withRepository(options, async (repository) => {
      for (const label of labels) await createLabel(repository, label).then(() => created.push(label.name));
    }).catch(orNone);
  }
  const conflicts = changes.filter(({ action }) => action === "conflict").map(({ path }) => `${path}.new`);
  const ignored = await ignoredByGit(root, all);
  const warnings = [
    labelProblem && `The labels were not created. ${labelProblem} Then run epm init again.`,
    ignored.length > 0 &&
      `Git ignores ${ignored.slice(0, 3).join(", ")}. Commit with "git add --force ${ACTION_FOLDER} .github/epm.yml".`,
    isApplied &&
      conflicts.length > 0 &&
      `Take what you need from ${conflicts.join(", ")}, and delete that. Or run "epm init --force" to drop your edits.`,
  ].filter((warning) => typeof warning === "string");
  if (options.json) {
    const files = changes.map(({ path, action }) => ({ path, action }));
    console.log(
      JSON.stringify({
        host,
        applied: isApplied,
        files,
        labels: isApplied ? created : labels.map(({ name }) => name),
        warnings,
      }),
    );
  }
  if (!options.json) for (const warning of warnings) console.error(`epm: ${warning}`);
  if (!hasWork) say(`The files are those of epm ${packageJson.version}. There is nothing to change.`);
  else if (!isApplied) say("\nNothing was changed.");
  else if (writes.length > 0 && conflicts.length === 0)
    say('\nNext, commit .github, push it to the default branch, and run "epm doctor".');
  if (isApplied && conflicts.length > 0) process.exitCode = 1;
}

async function ignoredByGit(root: string, changes: readonly Change[]): Promise<string[]> {
  const input = changes.flatMap(({ path, text }) => (text === null ? [] : path)).join("\n");
  return (await execa("git", ["check-ignore", "--stdin"], { cwd: root, input, reject: false })).stdout
    .split("\n")
    .filter(Boolean);
}

/** The action is many files that nobody reads, so it gets a line for each kind of change. */
function describe(changes: readonly Change[], labels: readonly Label[]): string[] {
  const line = (action: Change["action"], what: string): string =>
    `${paint(action === "conflict" ? "red" : REMARKS[action] ? "yellow" : "green", action.padEnd(9))}${what}${REMARKS[action] ? `  (${REMARKS[action]})` : ""}`;
  const routine = changes.filter(({ path, action }) => isActionFile(path) && !REMARKS[action]);
  const kinds = [...new Set(routine.map(({ action }) => action))];
  return [
    ...changes.filter((change) => !routine.includes(change)).map(({ action, path }) => line(action, path)),
    ...kinds.map((kind) =>
      line(
        kind,
        `${count(routine.filter(({ action }) => action === kind).length, "file")} in ${ACTION_FOLDER}`,
      ),
    ),
    ...(labels.length > 0 ? [line("create", `${count(labels.length, "label")} on GitHub`)] : []),
  ];
}

/** A script has nobody to ask, and git can undo every change to a file. */
async function confirm(): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return true;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question("\nGo ahead? [Y/n] ").catch(() => "no");
  terminal.close();
  return /^(?:y|yes)?$/i.test(answer.trim());
}
