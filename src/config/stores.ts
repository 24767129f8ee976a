import * as z from "zod";
import type { RunSpec } from "../protocol/spec/run-spec.ts";
import { stagesOf } from "../protocol/spec/stages.ts";
import { complain, keys, quoted } from "../protocol/text/validate.ts";
import { STORE_KINDS, type StoreConfig, traitsOf } from "./stores/index.ts";

export type { StoreConfig };

const KINDS = Object.entries(STORE_KINDS);
const KIND_NAMES = Object.keys(STORE_KINDS);

// One map and not a union, so that a misspelt key gets its own fix whatever the kind.
const fields: z.ZodRawShape = Object.fromEntries(
  KINDS.flatMap(([name, { location, options }]) => [
    [name, location.optional().describe(location.description ?? "")],
    ...Object.entries(options),
  ]),
);

function checkKind(store: Record<string, unknown>, context: z.RefinementCtx): void {
  const [first, second] = KIND_NAMES.filter((name) => store[name] !== undefined);
  if (!first) {
    // A misspelt kind has been reported already, with the better fix.
    if (context.issues.length === 0)
      complain(context, [], "The store has no kind.", `Add one of ${quoted(KIND_NAMES)}.`);
    return;
  }
  if (second)
    complain(context, [second], "A store has one kind.", `Move \`${second}\` to a store of its own.`);
  for (const key of Object.keys(store)) {
    const owners = KINDS.filter(([, { options }]) => key in options).map(([name]) => name);
    if (owners.length > 0 && owners.every((name) => store[name] === undefined))
      complain(context, [key], `Only a ${quoted(owners)} store has this key.`, "Remove it.");
  }
}

function complete(store: Record<string, unknown>): StoreConfig {
  for (const [name, kind] of KINDS) {
    const { [name]: location, ...options } = store;
    if (typeof location === "string") return kind.complete(location, options);
  }
  // Zod goes on past a misspelt key, and drops this value.
  return z.NEVER;
}

/** What this gives also parses with it, since records hold the stores of their jobs. */
export const storeSchema = keys(fields).superRefine(checkKind).transform(complete);

/** The default store, and those that the spec delivers to. */
export function storesFor(
  spec: RunSpec,
  stores: Readonly<Record<string, StoreConfig>>,
): Record<string, StoreConfig> {
  const named = stagesOf(spec).flatMap(({ delivers }) => delivers.map(({ store }) => store));
  return Object.fromEntries(
    Object.entries(stores).filter(([name], index) => index === 0 || named.includes(name)),
  );
}

/** Plain text that fits after "in", as in "stored in the folder ~/epm-store". Escape it for Markdown. */
export function describeStore(config: StoreConfig): string {
  return traitsOf(config).description;
}

/** The variables that hold its client's credentials. A client may also find a login saved on the machine. */
export function storeSecrets(config: StoreConfig): readonly string[] {
  return traitsOf(config).secrets;
}

/** Where the store is on the machine itself, if it is. It may start with `~`. */
export function localFolderOf(store: StoreConfig): string | undefined {
  return traitsOf(store).localFolder;
}
