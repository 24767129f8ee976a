import { hostingOf } from "../../config/hosting.ts";
import { PROVIDER_KINDS, PROVIDERS_WITHOUT_CONFIG, type ProviderName } from "../../config/providers/index.ts";
import { fullNameOf, type Repository } from "../../github/client.ts";
import { listIssues } from "../../github/issues/list-issues.ts";
import { readIssue } from "../../github/issues/read-issue.ts";
import { changeLabels } from "../../github/issues/writes.ts";
import { readConfig } from "../../github/repository/read-config.ts";
import { dispatchWorkflow } from "../../github/runs/runs.ts";
import { forTerminal } from "../../local/conversation.ts";
import { describePod } from "../../messages/rentals/pod-lines.ts";
import { type Folded, foldTimeline } from "../../pipeline/history/fold.ts";
import { discardable, lastJobsOnMachines, rentedJobs } from "../../pipeline/rentals/pod-queries.ts";
import { isKeepLabel, labelValues, REAPER_WORKFLOW_FILE } from "../../protocol/names.ts";
import { MachineNames } from "../../rentals/machine-names.ts";
import { PROVIDER_CLIENTS } from "../../rentals/providers/index.ts";
import { openIssue } from "../open-issue.ts";
import { paint, UsageError } from "../output.ts";
import { type RemoteOptions, withRepository } from "../remote.ts";

interface Options extends RemoteOptions {
  readonly all?: boolean;
  readonly discard?: boolean;
  readonly json?: boolean;
}

interface Listed {
  readonly name: string;
  readonly issue: number;
  /** Null for a machine that the provider has and no record knows. */
  readonly job: string | null;
  readonly state: string;
  readonly usdPerHour: number | null;
  readonly hours: number | null;
  readonly usd: number | null;
  readonly standing: string;
}

export function pods(action: string, machine: string | undefined, options: Options): Promise<void> {
  if (action === "release" && !machine)
    throw new UsageError('Name the machine to release. "epm pods" lists them.');
  if (action === "list" && (machine || options.discard))
    throw new UsageError('Only "epm pods release MACHINE" takes a machine or --discard.');
  return withRepository(options, async (repository) => {
    if (machine) {
      const asked = await release(repository, machine, options.discard ?? false);
      return console.log(options.json ? JSON.stringify({ machine, asked }) : ASKED[asked]);
    }
    const machines = await list(repository, options.all ?? false);
    if (options.json) return console.log(JSON.stringify({ repo: fullNameOf(repository), machines }));
    const lines = machines.map(
      ({ name, issue, standing }) => `${paint("bold", name)}  #${issue}  ${standing}`,
    );
    console.log(lines.join("\n") || "No machine is rented.");
  });
}

async function read(repository: Repository, number: number): Promise<Folded> {
  const snapshot = await openIssue(repository, number);
  return snapshot.facts.resolve(() => foldTimeline(snapshot, { toTheEnd: true }));
}

async function list(repository: Repository, withDeleted: boolean): Promise<Listed[]> {
  const recorded: Listed[] = [];
  for (const { number, labels } of (await listIssues(repository, null)).issues) {
    if (!labelValues(labels, "pod").some((value) => withDeleted || value !== "deleted")) continue;
    const { state } = await read(repository, number);
    for (const { id, pod } of lastJobsOnMachines(state)) {
      if (!pod.name || (pod.stage === "gone" && (!withDeleted || pod.billedAt === null))) continue;
      const { name, stage, usdPerHour, billedAt } = pod;
      const bill = billedAt === null ? { hours: null, usd: null } : { hours: pod.hours, usd: pod.usd };
      recorded.push({
        name,
        issue: number,
        job: id,
        state: stage,
        usdPerHour,
        ...bill,
        standing: forTerminal(describePod(state, pod)),
      });
    }
  }
  const unrecorded = await Promise.all(
    PROVIDERS_WITHOUT_CONFIG.map((provider) => unrecordedAt(provider, repository, recorded)),
  );
  return [...recorded, ...unrecorded.flat()];
}

/** A repository's own commands are never run here, and a provider is asked only with the user's key. */
async function unrecordedAt(
  provider: ProviderName,
  repository: Repository,
  recorded: readonly Listed[],
): Promise<Listed[]> {
  const kind = PROVIDER_KINDS[provider];
  if (!kind.secrets({}).every((name) => process.env[name])) return [];
  const names = await MachineNames.of(repository);
  const tools = { env: process.env, clock: repository.clock, shell: null };
  const machines = await PROVIDER_CLIENTS[provider].open({ provider }, tools).list();
  return machines.flatMap(({ name, state, usdPerHour }) => {
    const issue = names.issueOf({ name });
    if (issue === null || recorded.some((known) => known.name === name && known.state !== "gone")) return [];
    return {
      name,
      issue,
      job: null,
      state,
      usdPerHour,
      hours: null,
      usd: null,
      standing: `${state} at ${kind.title}, and not on its issue's record`,
    };
  });
}

const ASKED = {
  discard: "Commented /discard. The reaper deletes the machine, and the issue will say so.",
  "end-hold": "Removed keep-running. The reaper releases the issue's idle machines.",
  reaper: "Started the reaper. It deletes the machine if nothing would be lost, and otherwise stops it.",
  "reaper-discard": "Started the reaper. It deletes the machine, unless that is working.",
};

/** Everything goes through GitHub, so it needs no provider's key, and the rules still decide. */
async function release(
  repository: Repository,
  machine: string,
  discards: boolean,
): Promise<keyof typeof ASKED> {
  const issue = (await MachineNames.of(repository)).issueOf({ name: machine });
  if (issue === null)
    throw new UsageError(
      `${fullNameOf(repository)} made no machine named "${machine}". "epm pods" lists its own.`,
    );
  const folded = (await readIssue(repository, issue)) && (await read(repository, issue));
  const job = folded && rentedJobs(folded.state).findLast(({ pod }) => pod.name === machine);
  if (job && !job.ended && !job.reported && job.pod.stage !== "gone")
    throw new Error(`${machine} still has its job. Comment "abort" on #${issue} to stop that.`);
  if (job?.pod.stage === "stopped" && !job.pod.isDiscarded && !discards)
    throw new Error(`${machine} is stopped, and may hold unverified files. Add --discard to delete them.`);
  if (job && discards && discardable(folded.state).includes(job)) {
    await repository.rest.issues.createComment({
      ...repository.name,
      issue_number: issue,
      body: `/discard ${machine}`,
    });
    return "discard";
  }
  const hold = job ? folded.issue.labels.filter(isKeepLabel) : [];
  if (hold.length > 0) {
    await changeLabels(repository, issue, [], hold);
    return "end-hold";
  }
  const { defaultBranch, configText } = await readConfig(repository);
  const { app, host } = hostingOf(configText);
  await dispatchWorkflow(repository, REAPER_WORKFLOW_FILE, defaultBranch, {
    issue: String(issue),
    job: `${issue}-by-hand`,
    app: folded?.policy.app.login ?? app,
    ...(host === "actions" && { wake: "true" }),
    ...(discards && { discard: machine }),
  });
  return discards ? "reaper-discard" : "reaper";
}
