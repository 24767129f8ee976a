import type { Rent } from "../config/rentals.ts";
import type { Config } from "../config/schema.ts";
import type { Repository } from "../github/client.ts";
import type { RentedJob } from "../pipeline/rentals/pod-queries.ts";
import { CONFIG_PATH } from "../protocol/names.ts";
import type { Provider } from "./providers/provider.ts";

export const RUNNER_TOKEN = "EPM_RUNNER_TOKEN";

/** What the hosted jobs reach with the user's secrets. The App never has one of these. */
export interface ProviderContext {
  /** Without a pool's settings, it is RunPod. */
  provider(rent?: Rent): Provider;
  /** The repository, with the token that may register runners. Null if that secret is not set. */
  readonly runners: Repository | null;
  say(line: string): void;
}

/** RunPod needs no config to release a machine, so a broken config leaves none running there. */
export function rentOf({ pod, pool }: RentedJob, { runners }: Config): Rent | undefined {
  const rent = runners[pool]?.rent;
  if (rent?.provider === pod.provider) return rent;
  if (pod.provider === "runpod") return undefined;
  throw new Error(
    `${pod.name} needs the commands of the pool ${pool}, and ${CONFIG_PATH} is invalid or no longer has them.`,
  );
}
