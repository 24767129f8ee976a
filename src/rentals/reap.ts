import { parseConfig } from "../config/parse-config.ts";
import { PROVIDER_KINDS, PROVIDERS_WITHOUT_CONFIG } from "../config/providers/index.ts";
import type { Repository } from "../github/client.ts";
import { readConfig } from "../github/repository/read-config.ts";
import { findRunner } from "../github/runs/jit-runners.ts";
import { readRuns } from "../github/runs/runs.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import { isReleased, type RentedJob, rentedJobs } from "../pipeline/rentals/pod-queries.ts";
import type { ClaimRequest } from "../runner/claim.ts";
import { MachineNames } from "./machine-names.ts";
import { MachineRelease, NEWBORN } from "./machine-release.ts";
import { named } from "./provider-calls.ts";
import type { ProviderContext } from "./provider-context.ts";
import type { Machine, Provider } from "./providers/provider.ts";

export interface ReapRequest extends ClaimRequest {
  /** A machine that no record knows, and that whoever started this run has given up. */
  readonly discard: string;
}

const RECORD_WAITS = [1_000, 2_000, 4_000, 8_000];

/**
 * The third guard. It looks at every machine of one issue, and at every running machine that the
 * repository made. Resolves to what went wrong, having gone on past each failure.
 */
export async function reap(
  repository: Repository,
  request: ReapRequest,
  providerContext: ProviderContext,
): Promise<unknown[]> {
  const machineRelease = new MachineRelease(repository, request, providerContext);
  const names = await MachineNames.of(repository);
  const errors: unknown[] = [];
  const attempt = (work: () => Promise<void>): Promise<unknown> =>
    work().catch((error: unknown) => errors.push(error));
  const releaseIfOver = async (folded: Folded, job: RentedJob): Promise<void> => {
    const name = names.ofJob(folded.issue.number, job);
    if (await isWorking(repository, providerContext, job, name)) providerContext.say(`${name} is working.`);
    else await machineRelease.releaseMachine(folded, job, name);
  };

  // One that the engine sent must see the record that sent it, which may hold a `/discard`.
  const serial = Number(/-r(\d+)$/.exec(request.job)?.[1] ?? 0);
  const own = await machineRelease.readFreshest(
    request.issue,
    RECORD_WAITS,
    ({ state }) => state.pods.reapers >= serial,
  );
  const open = own ? rentedJobs(own.state).filter(({ pod }) => !isReleased(pod)) : [];
  for (const job of open) await attempt(() => releaseIfOver(own as Folded, job));

  const done = open.map((job) => names.ofJob(request.issue, job));
  for (const provider of await providersOf(repository, providerContext, own)) {
    const machines = await provider.list().catch((error: unknown) => void errors.push(error));
    for (const machine of machines ?? []) {
      const issue = names.issueOf(machine);
      const isOfInterest = machine.state === "running" || issue === request.issue;
      if (issue === null || !isOfInterest || done.includes(machine.name)) continue;
      await attempt(async () => {
        const folded = await machineRelease.read(issue);
        const job =
          folded && rentedJobs(folded.state).findLast((one) => names.ofJob(issue, one) === machine.name);
        if (job) return releaseIfOver(folded, job);
        if (await mayBeWorking(repository, providerContext, machine))
          return providerContext.say(`No record knows ${machine.name}, and it may be working.`);
        providerContext.say(
          `No record knows ${machine.name}. "epm pods release ${machine.name} --discard" deletes it.`,
        );
        await machineRelease.carryOut(machine.name === request.discard ? "delete" : "stop", provider, [
          machine,
        ]);
      });
    }
  }
  return errors;
}

/** For a run whose job has vanished from the issue, or whose issue has. Its files may be the only copy. */
export async function stopUnrecorded(
  repository: Repository,
  machineRelease: MachineRelease,
  providerContext: ProviderContext,
  name: string,
): Promise<void> {
  for (const provider of await providersOf(repository, providerContext, null)) {
    const machines = await named(provider, name);
    if (machines.length > 0) await machineRelease.carryOut("stop", provider, machines);
  }
  await machineRelease.forgetRunner(name);
}

async function providersOf(
  repository: Repository,
  providerContext: ProviderContext,
  own: Folded | null,
): Promise<Provider[]> {
  const config =
    own?.policy.config ??
    (await readConfig(repository)
      .then(({ configText }) => parseConfig(configText))
      .then((parsed) => (parsed.ok ? parsed.value : null)));
  const rents = Object.values(config?.runners ?? {}).flatMap(({ rent }) => rent ?? []);
  const byAccount = new Map(
    rents.flatMap((rent) => {
      const { account } = PROVIDER_KINDS[rent.provider];
      return account ? [[`${rent.provider} ${account(rent)}`, rent] as const] : [];
    }),
  );
  const recorded = own ? rentedJobs(own.state).map(({ pod }) => pod) : [];
  const inUse = PROVIDERS_WITHOUT_CONFIG.filter((name) =>
    [...rents, ...recorded].some(({ provider }) => provider === name),
  );
  // With a broken config and no record, a machine could be at any of them.
  const withoutConfig = inUse.length + byAccount.size > 0 ? inUse : PROVIDERS_WITHOUT_CONFIG;
  return [
    ...withoutConfig.map((provider) => providerContext.provider({ provider })),
    ...[...byAccount.values()].map((rent) => providerContext.provider(rent)),
  ];
}

/** Silence is no sign of idleness: only the job's own report or the end of its run is. */
async function isWorking(
  repository: Repository,
  { runners }: ProviderContext,
  job: RentedJob,
  name: string,
): Promise<boolean> {
  // A stopped machine may have been started for a job whose record is deleted.
  if (job.reported && job.pod.stage !== "stopped") return false;
  if (!job.reported) {
    const runs = await readRuns(repository, job);
    if (runs.some(({ completed }) => !completed) || (runs.length === 0 && !job.ended)) return true;
  }
  const runner = runners && (await findRunner(runners, name).catch(() => null));
  return Boolean(runner?.isOnline && runner.isBusy);
}

async function mayBeWorking(
  { clock }: Repository,
  { runners }: ProviderContext,
  machine: Machine,
): Promise<boolean> {
  if (machine.state === "stopped") return false;
  if (!runners || clock.now() < (machine.startedAt ?? machine.createdAt ?? 0) + NEWBORN) return true;
  return (await findRunner(runners, machine.name))?.isBusy ?? false;
}
