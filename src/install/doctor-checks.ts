import { hostingOf } from "../config/hosting.ts";
import { DEFAULT_CONFIG, parseConfig } from "../config/parse-config.ts";
import { reservedSecrets } from "../config/reserved-variables.ts";
import type { Config } from "../config/schema.ts";
import { traitsOf } from "../config/stores/index.ts";
import { describeStore, storeSecrets } from "../config/stores.ts";
import { fullNameOf, type Repository } from "../github/client.ts";
import { missingLabels } from "../github/issues/labels.ts";
import { readConfig } from "../github/repository/read-config.ts";
import {
  actionsSettings,
  listRunners,
  listWorkflows,
  type Runner,
  readFileText,
} from "../github/repository/repository-setup.ts";
import { count } from "../messages/text/format.ts";
import { CONFIG_PATH } from "../protocol/names.ts";
import { inFile } from "../protocol/text/problems.ts";
import { checkBoard } from "./board-check.ts";
import { checkRentedPools } from "./rent-check.ts";
import {
  ACTION_FOLDER,
  hashOf,
  isActionFile,
  RECEIPT_PATH,
  receiptSchema,
  shippedFiles,
} from "./shipped-files.ts";

export interface Check {
  readonly check:
    | "config"
    | "labels"
    | "workflows"
    | "bundle"
    | "permissions"
    | "runners"
    | "stores"
    | "board"
    | "smoke";
  /** `unknown` is what this token or this machine cannot find out. */
  readonly result: "ok" | "warning" | "unknown" | "problem";
  /** For `smoke`, the link of the chain that was tried. */
  readonly link?: string;
  readonly message: string;
  readonly fix: string | null;
}

export interface DoctorOptions {
  readonly version: string;
  /** Tries the stores from this machine. Resolves to what is wrong with each, by name. */
  readonly tryStores: ((config: Config) => Promise<ReadonlyMap<string, string>>) | null;
}

const REINSTALL = 'Run "epm init", then commit and push to the default branch.';
const AS_ADMIN = "Run this with an admin's token.";

function say(
  check: Check["check"],
  result: Check["result"],
  message: string,
  fix: string | null = null,
): Check {
  return { check, result, message, fix };
}

/** Looks at the repository as GitHub has it, since that is what runs. */
export async function doctorChecks(repository: Repository, options: DoctorOptions): Promise<Check[]> {
  const { configText } = await readConfig(repository);
  const parsed = parseConfig(configText);
  const { host } = hostingOf(configText);
  const config = parsed.ok ? parsed.value : DEFAULT_CONFIG;
  const shipped = shippedFiles(host);
  const runners = await listRunners(repository);
  return [
    ...(parsed.ok
      ? [
          say(
            "config",
            "ok",
            `${configText === null ? "There is none, so the defaults apply" : "It is valid"}. The host is "${host}".`,
          ),
        ]
      : parsed.problems.map((problem) =>
          say("config", "problem", inFile(CONFIG_PATH, problem), problem.fix),
        )),
    ...checkSecretNames(config),
    await checkLabels(repository),
    ...(await checkWorkflows(
      repository,
      [...shipped.keys()].filter((path) => path.includes("/workflows/")),
    )),
    await checkBundle(repository, shipped, options.version),
    ...(await checkPermissions(repository, host)),
    ...(parsed.ok
      ? [
          ...checkRunners(config, runners),
          ...(await checkRentedPools(repository, config)),
          ...(await checkStores(config, runners, options)),
        ]
      : []),
    ...(await checkBoard(repository, config.board)),
  ];
}

function checkSecretNames({ runners, agents }: Config): Check[] {
  const ofPools = Object.entries(runners).flatMap(([name, { secrets }]) =>
    reservedSecrets(`The pool ${name}`, secrets, "steps"),
  );
  const ofAgents = Object.entries(agents).flatMap(([name, { secrets }]) =>
    reservedSecrets(`The agent ${name}`, secrets, "agents"),
  );
  return [...ofPools, ...ofAgents].map(({ message, fix }) => say("config", "problem", message, fix));
}

async function checkLabels(repository: Repository): Promise<Check> {
  const names = (await missingLabels(repository)).map(({ name }) => name);
  if (names.length === 0) return say("labels", "ok", "All exist.");
  return say(
    "labels",
    "problem",
    `Missing: ${names.slice(0, 4).join(", ")}${names.length > 4 ? ` and ${names.length - 4} more` : ""}.`,
    'Run "epm init".',
  );
}

async function checkWorkflows(repository: Repository, paths: readonly string[]): Promise<Check[]> {
  const known = await listWorkflows(repository);
  const problems = paths.flatMap((path) => {
    const state = known.find((workflow) => workflow.path === path)?.state ?? "deleted";
    if (state === "active") return [];
    return state === "deleted"
      ? say("workflows", "problem", `${path} is not on the default branch.`, REINSTALL)
      : say(
          "workflows",
          "problem",
          `${path} is ${state.replace("_", ": ")}.`,
          `Run "gh workflow enable ${path.split("/").at(-1)}".`,
        );
  });
  return problems.length > 0 ? problems : [say("workflows", "ok", `All ${paths.length} are active.`)];
}

async function checkBundle(
  repository: Repository,
  shipped: ReadonlyMap<string, string>,
  version: string,
): Promise<Check> {
  const text = await readFileText(repository, RECEIPT_PATH);
  const hasBundle = (await readFileText(repository, `${ACTION_FOLDER}/bundle/main.mjs`)) !== null;
  if (text === null || !hasBundle)
    return say(
      "bundle",
      "problem",
      `The action is not in ${ACTION_FOLDER}, or not all of it.`,
      `${REINSTALL} See that .gitignore lets it through.`,
    );
  const receipt = receiptSchema.safeParse(await new Response(text).json().catch(() => null)).data;
  const isCurrent = [...shipped].every(
    ([path, own]) => !isActionFile(path) || receipt?.files[path] === hashOf(own),
  );
  if (isCurrent) return say("bundle", "ok", `It is version ${version}, like this epm.`);
  const theirs =
    receipt?.version === version ? `another build of ${version}` : `version ${receipt?.version ?? "unknown"}`;
  return say(
    "bundle",
    "problem",
    `The repository has ${theirs}, and this epm is ${version}.`,
    `If yours is the older, upgrade it. Otherwise: ${REINSTALL}`,
  );
}

async function checkPermissions(repository: Repository, host: Config["host"]): Promise<Check[]> {
  const { canWrite, isPublic, hasIssues, areActionsOn, mayOpenPulls } = await actionsSettings(repository);
  const settings = "Under Settings, Actions, General";
  const findings = [
    !hasIssues &&
      say(
        "permissions",
        "problem",
        "Issues are switched off.",
        "Under Settings, General, Features, tick Issues.",
      ),
    areActionsOn === false &&
      say("permissions", "problem", "Actions are switched off.", `${settings}, allow actions.`),
    canWrite === false &&
      say(
        "permissions",
        "problem",
        "You cannot write to this repository, so epm ignores your commands.",
        "Ask an admin for write access.",
      ),
    isPublic &&
      say(
        "permissions",
        "warning",
        `${fullNameOf(repository)} is public, so a stranger's pull request can reach a self-hosted runner.`,
        "Make it private.",
      ),
    host === "actions" &&
      mayOpenPulls === false &&
      say(
        "permissions",
        "warning",
        "Actions may not open pull requests, so epm opens no drafts.",
        `${settings}, tick "Allow GitHub Actions to create and approve pull requests".`,
      ),
    areActionsOn === null &&
      say("permissions", "unknown", "This token cannot read the Actions settings.", AS_ADMIN),
  ].filter((found) => found !== false);
  return findings.length > 0
    ? findings
    : [say("permissions", "ok", "You can write, and Actions can do what epm needs.")];
}

function runnersOf(labels: readonly string[], runners: readonly Runner[]): Runner[] {
  return runners.filter((runner) => labels.every((label) => runner.labels.includes(label.toLowerCase())));
}

function checkRunners(
  { runners: pools }: Config,
  runners: { all: Runner[]; isWhole: boolean } | null,
): Check[] {
  const owned = Object.entries(pools).filter(([, { rent }]) => !rent);
  if (owned.length === 0) return [];
  if (!runners) return [say("runners", "unknown", "This token cannot list the runners.", AS_ADMIN)];
  return owned.map(([name, { labels }]) => {
    const own = runnersOf(labels, runners.all);
    const online = own.filter(({ isOnline }) => isOnline).length;
    if (online > 0) return say("runners", "ok", `The pool ${name} has ${count(online, "runner")} online.`);
    if (own.length > 0)
      return say(
        "runners",
        "problem",
        `Every runner of the pool ${name} is offline: ${own.map((runner) => runner.name).join(", ")}.`,
        'Start one, with "sudo ./svc.sh start" in its folder.',
      );
    if (!labels.includes("self-hosted"))
      return say(
        "runners",
        "unknown",
        `The pool ${name} has no runner now, which is usual for an idle scale set.`,
        "If it is not one, check its labels.",
      );
    const fix = `Add one under Settings, Actions, Runners, or correct runners.${name}.labels.`;
    return runners.isWhole
      ? say("runners", "problem", `No runner has the labels ${labels.join(", ")}, of the pool ${name}.`, fix)
      : say(
          "runners",
          "unknown",
          `None of the repository's own runners is in the pool ${name}, and this token cannot list the organization's.`,
          fix,
        );
  });
}

async function checkStores(
  config: Config,
  runners: { all: Runner[] } | null,
  { tryStores }: DoctorOptions,
): Promise<Check[]> {
  const faults = await tryStores?.(config);
  const several = Object.entries(config.runners).find(
    ([, { labels, rent }]) => !rent && runnersOf(labels, runners?.all ?? []).length > 1,
  )?.[0];
  return Object.entries(config.stores).map(([name, store]) => {
    const lead = `${name} is ${describeStore(store)}`;
    const fault = faults?.get(name);
    if (fault) return say("stores", "problem", `${lead}, and this machine cannot write to it.`, fault);
    if (faults) return say("stores", "ok", `${lead}, and this machine can write to it.`);
    const needs = storeSecrets(store).map((secret) => ` It needs ${secret} there.`);
    const sharing =
      several && traitsOf(store).isPlainFolder
        ? ` The runners of ${several} must all see the same folder.`
        : "";
    return say(
      "stores",
      "unknown",
      `${lead}. Only a runner can tell whether it is writable.`,
      `Run "epm doctor --stores" on one.${needs.join("")}${sharing}`,
    );
  });
}
