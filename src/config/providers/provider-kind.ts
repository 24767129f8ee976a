import type * as z from "zod";

type Settings<Keys extends z.ZodRawShape> = z.output<z.ZodObject<Keys>>;

/** What the config and the bot's comments know of a provider. Its client is in src/rentals/providers. */
export interface ProviderKind<Keys extends z.ZodRawShape> {
  /** As a sentence names it. */
  readonly title: string;
  /** The keys of `rent` that are its own. Each is optional or has a default. */
  readonly keys: Keys;
  /** Called for every pool. `isChosen` says whether the pool has this provider. */
  check?(settings: Settings<Keys>, isChosen: boolean, context: z.RefinementCtx): void;
  /** The Actions secrets that it needs. */
  secrets(settings: Partial<Settings<Keys>>): string[];
  /**
   * What pools that see the same machines have in common. Null if its secrets alone reach them all, so
   * that a broken config leaves none running.
   */
  readonly account: ((settings: Settings<Keys>) => string) | null;
  /** The container image, if epm chooses one. */
  image?(settings: Settings<Keys>): string;
  /** The command by which a machine stops itself, if the user gives one. */
  stopCommand?(settings: Settings<Keys>): string | undefined;
  /** Whether a stopped machine can be started with a new boot program. */
  canStart(settings: Settings<Keys>): boolean;
  readonly mountsSharedFolders: boolean;
  /** Follows "To recover the files without a GPU:". */
  readonly howToRecover: string;
}

export function providerKind<Keys extends z.ZodRawShape>(kind: ProviderKind<Keys>): ProviderKind<Keys> {
  return kind;
}
