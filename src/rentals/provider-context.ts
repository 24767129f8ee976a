import { PROVIDERS_WITHOUT_CONFIG } from "../config/providers/index.ts";
import type { Config } from "../config/schema.ts";
import type { Repository } from "../github/client.ts";
import type { RentedJob } from "../pipeline/rentals/pod-queries.ts";
import { CONFIG_PATH } from "../protocol/names.ts";
import type { Provider, ProviderChoice } from "./providers/provider.ts";

export const RUNNER_TOKEN = "EPM_RUNNER_TOKEN";

/** What the hosted jobs reach with the user's secrets. The App never has one of these. */
export interface ProviderContext {
  provider(choice: ProviderChoice): Provider;
  /** The repository, with the token that may register runners. Null if that secret is not set. */
  readonly runners: Repository | null;
  say(line: string): void;
}

/** Where a provider needs no config to release a machine, a broken config leaves none running. */
export function rentOf({ pod, pool }: RentedJob, { runners }: Config): ProviderChoice {
  const rent = runners[pool]?.rent;
  if (rent?.provider === pod.provider) return rent;
  if (PROVIDERS_WITHOUT_CONFIG.includes(pod.provider)) return { provider: pod.provider };
  throw new Error(
    `${pod.name} needs the commands of the pool ${pool}, and ${CONFIG_PATH} is invalid or no longer has them.`,
  );
}
