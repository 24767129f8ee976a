import { PROVIDER_KINDS, type ProviderName } from "../config/providers/index.ts";
import { isDeletedWithMachine, LOCAL_STORE_FIX, noMountsFix } from "../config/rentals.ts";
import { localFolderOf } from "../config/stores.ts";
import { count } from "../messages/text/format.ts";
import type { Rental } from "../pipeline/rentals/pod-cost.ts";
import { POD_WORKFLOW_FILE } from "../protocol/names.ts";
import type { Assignment } from "../runner/assignment.ts";
import { Store } from "../runner/stores/store.ts";
import {
  checkJobSize,
  checkPaths,
  checkSecrets,
  checkStoresAndUrls,
  storesInUse,
} from "../runner/supervisor/preflight.ts";
import { storeContextOf } from "../runner/supervisor/supervisor-context.ts";
import { PROVIDER_CLIENTS } from "./providers/index.ts";

// The preflight, as far as it can be done before there is a machine. The machine does all of it again.

export function checkRental(assignment: Assignment, { leg, rent, name, shape }: Rental): string[] {
  const widest = Math.max(0, ...leg.stages.map(({ gpusPerCell }) => gpusPerCell));
  const local = Object.entries(assignment.stores).filter(
    ([store, config]) => storesInUse(assignment).includes(store) && isDeletedWithMachine(config, rent),
  );
  return [
    ...(widest > shape.count
      ? [
          `A cell needs ${count(widest, "GPU")}, and the shape \`${name}\` has ${shape.count}. Lower \`gpus_per_cell\`, or name another \`shape\`.`,
        ]
      : []),
    ...checkJobSize(assignment),
    ...local.map(([store]) => `The store \`${store}\` would be deleted with the machine. ${LOCAL_STORE_FIX}`),
  ];
}

/** A fake's machines share every folder. In a real one without mounts, files would be verified and then deleted. */
function canShareFolders(provider: ProviderName): boolean {
  return PROVIDER_KINDS[provider].mountsSharedFolders || PROVIDER_CLIENTS[provider].isFake(process.env);
}

/** The job's commit must be checked out. What only the machine can see is left to the machine. */
export async function checkInputs(assignment: Assignment, pythonFolder: string): Promise<string[]> {
  const { job, spec } = assignment;
  const howToSet = `Add it to the repository's secrets, and to the first \`env\` in \`${POD_WORKFLOW_FILE}\`.`;
  const undeliverable = checkSecrets(assignment, howToSet);
  if (undeliverable.length > 0) return undeliverable;
  const used = Object.entries(assignment.stores).filter(([name]) => storesInUse(assignment).includes(name));
  const [folder] = used.find(([, store]) => localFolderOf(store) !== undefined) ?? [];
  const provider = job.pod?.provider;
  if (folder && provider && !canShareFolders(provider))
    return [`The store \`${folder}\` would be deleted with the machine. ${noMountsFix(provider)}`];
  const remote = used.filter(([, store]) => localFolderOf(store) === undefined);
  const seesDefault = remote[0]?.[0] === Object.keys(assignment.stores)[0];
  const needs = (spec.needs ?? []).filter(
    (need) => !/^[/~]/.test(need) && (seesDefault || !need.startsWith("epm://")),
  );
  const stores = Object.fromEntries(remote);
  const visible = { ...assignment, stores, spec: { ...spec, needs } };
  const store = new Store({ ...storeContextOf(assignment, pythonFolder), stores });
  return [...(spec.setup ? [] : checkPaths(visible)), ...(await checkStoresAndUrls(visible, store))];
}
