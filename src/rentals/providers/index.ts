import type { ProviderName } from "../../config/providers/index.ts";
import { commandClient } from "./command.ts";
import type { ProviderClient } from "./provider.ts";
import { runPodClient } from "./runpod.ts";

/** A provider that the config knows does not compile without a row here. */
export const PROVIDER_CLIENTS: Readonly<Record<ProviderName, ProviderClient>> = {
  runpod: runPodClient,
  command: commandClient,
};
