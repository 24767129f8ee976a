import { command } from "./command.ts";
import { runpod } from "./runpod.ts";

/** By the value of `rent.provider`. */
export const PROVIDER_KINDS = { runpod, command };
export const PROVIDER_KEYS = { ...runpod.keys, ...command.keys };

export type ProviderName = keyof typeof PROVIDER_KINDS;
export const PROVIDERS = Object.keys(PROVIDER_KINDS) as ProviderName[];

/** Those whose machines can be listed and released with no pool's settings. */
export const PROVIDERS_WITHOUT_CONFIG = PROVIDERS.filter((name) => PROVIDER_KINDS[name].account === null);
