import * as z from "zod";

/** All that epm needs to know of a store, outside its Python client. */
export interface StoreTraits {
  /** Plain text that fits after "in", as in "stored in the folder ~/epm-store". */
  readonly description: string;
  /** The variables that hold its client's credentials. */
  readonly secrets: readonly string[];
  /** Where the store is on the machine itself, if it is. It may start with `~`. */
  readonly localFolder?: string | undefined;
  /** Its files are read and written in place, with no copy in a scratch folder. */
  readonly isPlainFolder?: boolean;
  /** The least milliseconds between two batches from one machine. */
  readonly uploadSpacing: number;
  /** Where a folder may have only so many entries: how many cells fit in one job's. */
  readonly mostCellsInJob?: number;
  /** For a store that tracks runs: what a cell's steps need so that the runs they log land in `group`. */
  readonly runVariables?: (group: string) => Record<string, string>;
}

export interface StoreKind<Options extends z.ZodRawShape, Config> {
  /** The value of the key that names the kind, which says where the store is. */
  readonly location: z.ZodString;
  /** The keys that only this kind has. Each is optional, with its default in `complete`. */
  readonly options: Options;
  /** How advice names it, if it can outlive a rented machine. */
  readonly remoteName: string | null;
  /** What records hold, and the Python client gets. It must parse again as a store. */
  complete(location: string, options: z.output<z.ZodObject<Options>>): Config;
  traits(config: Config): StoreTraits;
}

export const REMOTE_SPACING = 10_000;

export function storeKind<Options extends z.ZodRawShape, Config>(
  kind: StoreKind<Options, Config>,
): StoreKind<Options, Config> {
  return kind;
}

export function matching(pattern: RegExp, fix: string): z.ZodString {
  return z.string(fix).regex(pattern, fix);
}
