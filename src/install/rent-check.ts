import { load } from "js-yaml";
import * as z from "zod";
import { PROVIDER_KINDS } from "../config/providers/index.ts";
import { noMountsFix } from "../config/rentals.ts";
import type { Config } from "../config/schema.ts";
import { localFolderOf, storeSecrets } from "../config/stores.ts";
import type { Repository } from "../github/client.ts";
import { readFileText } from "../github/repository/repository-setup.ts";
import { unlessStatus } from "../github/transport.ts";
import { POD_WORKFLOW_FILE } from "../protocol/names.ts";
import { RUNNER_TOKEN } from "../rentals/provider-context.ts";
import type { Check } from "./doctor-checks.ts";

const WORKFLOW = `.github/workflows/${POD_WORKFLOW_FILE}`;
const workflowSchema = z.object({ env: z.record(z.string(), z.unknown()).default({}) });

/** What each rented pool lacks. GitHub never shows a secret's value, so only a job can tell that it works. */
export async function checkRentedPools(
  repository: Repository,
  { runners, stores }: Config,
): Promise<Check[]> {
  if (!Object.values(runners).some(({ rent }) => rent)) return [];
  const set = await listSecrets(repository);
  const passed = await workflowVariables(repository);
  const [[storeName, store] = []] = Object.entries(stores);
  return Object.entries(runners).flatMap(([pool, { rent, secrets }]) => {
    if (!rent) return [];
    const say = (result: Check["result"], words: string, fix: string | null): Check => ({
      check: "runners",
      result,
      message: `The rented pool ${pool} ${words}`,
      fix,
    });
    const provider = PROVIDER_KINDS[rent.provider];
    const forMachine = [...new Set([...secrets, ...(store ? storeSecrets(store) : [])])];
    const unpassed = forMachine.filter((name) => passed && !Object.hasOwn(passed, name));
    const needed = [
      RUNNER_TOKEN,
      ...provider.secrets(rent),
      ...forMachine.flatMap((name) => secretBehind(name, passed?.[name])),
    ];
    const missing = needed.filter((name) => !set?.includes(name.toUpperCase())).join(", ");
    const findings = [
      missing &&
        (set
          ? say("problem", `lacks these Actions secrets: ${missing}.`, 'Add each with "gh secret set NAME".')
          : say(
              "unknown",
              `needs these Actions secrets: ${missing}. This token cannot list secrets.`,
              'An admin sees them with "gh secret list".',
            )),
      ...unpassed.map((name) =>
        say(
          "problem",
          `needs ${name}, which its workflow does not pass on.`,
          `Add "${name}: \${{ secrets.${name} }}" to the first env in ${WORKFLOW}.`,
        ),
      ),
      !provider.mountsSharedFolders &&
        store &&
        localFolderOf(store) !== undefined &&
        say(
          "warning",
          `will refuse every job on ${provider.title}: ${storeName} is a folder.`,
          noMountsFix(rent.provider),
        ),
    ].filter((found) => typeof found === "object");
    return findings.length > 0 ? findings : say("ok", "has its secrets. Each job tries them first.", null);
  });
}

/** The workflow may take a variable from a secret of another name, or from none. */
function secretBehind(name: string, value: unknown): string | [] {
  return value === undefined ? name : (/\bsecrets\.(\w+)/.exec(String(value))?.[1] ?? []);
}

/** Null if the file is missing or broken, which the check of the workflows reports. */
async function workflowVariables(repository: Repository): Promise<Record<string, unknown> | null> {
  const text = await readFileText(repository, WORKFLOW);
  try {
    return workflowSchema.parse(load(text ?? "")).env;
  } catch {
    return null;
  }
}

/** The repository's, and those that its organization shares with it. Null if this token may not ask. */
async function listSecrets({ rest, name }: Repository): Promise<string[] | null> {
  const query = { ...name, per_page: 100 };
  const own = await unlessStatus([403, 404], rest.paginate(rest.actions.listRepoSecrets, query));
  if (!own) return null;
  const shared = await unlessStatus(
    [403, 404, 422],
    rest.paginate(rest.actions.listRepoOrganizationSecrets, query),
  );
  return [...own, ...(shared ?? [])].map((secret) => secret.name.toUpperCase());
}
