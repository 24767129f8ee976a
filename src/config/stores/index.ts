import type * as z from "zod";
import { directory } from "./directory.ts";
import { git } from "./git.ts";
import { huggingface } from "./huggingface.ts";
import { s3 } from "./s3.ts";
import type { StoreKind, StoreTraits } from "./store-kind.ts";
import { wandb } from "./wandb.ts";

/** By the config key that names each. `KINDS` in action/python/epm/stores/__init__.py has the same keys. */
const KINDS = { directory, huggingface, wandb, git, s3 };

type KindName = keyof typeof KINDS;
type ConfigOf<Name extends KindName> = ReturnType<(typeof KINDS)[Name]["complete"]>;
export type StoreConfig = ConfigOf<KindName>;

/** A kind does not compile unless its config holds its own key, by which it is told from the others. */
export const STORE_KINDS: Readonly<Record<string, StoreKind<z.ZodRawShape, StoreConfig>>> = KINDS satisfies {
  [Name in KindName]: { complete(...given: never[]): Record<Name, string> };
};

export function traitsOf(store: StoreConfig): StoreTraits {
  const [, kind] = Object.entries(STORE_KINDS).find(([name]) => name in store) ?? [];
  if (!kind) throw new Error(`This version of epm does not know the store ${JSON.stringify(store)}.`);
  return kind.traits(store);
}

/** A folder of this machine, read as a store. */
export function folderStore(path: string): StoreConfig {
  return directory.complete(path, {});
}
