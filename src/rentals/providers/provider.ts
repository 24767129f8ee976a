import type { Rent, Shape } from "../../config/rentals.ts";
import type { Clock } from "../../github/clock.ts";

export interface Machine {
  readonly id: string;
  readonly name: string;
  /** Anything that may bill for GPUs is running, however far it has got. */
  readonly state: "running" | "stopped";
  readonly usdPerHour: number | null;
  readonly createdAt: number | null;
  readonly startedAt: number | null;
}

export interface Order {
  readonly name: string;
  readonly gpu: string;
  readonly shape: Shape;
  /** A Python program that the machine must run when it starts. It holds the runner's credential. */
  readonly bootScript: string;
}

/** `capacity` may pass with time. `type` rules out this GPU type, and `order` all of them. */
export interface Refused {
  readonly refused: "capacity" | "type" | "balance" | "order";
  readonly detail: string;
}

export interface Provider {
  /** Every machine of the account that exists, whoever made it. */
  list(): Promise<Machine[]>;
  /** Null once it is made. A refusal means that nothing was; a throw means that nobody knows. */
  create(order: Order): Promise<Refused | null>;
  /** Starts a stopped machine, with its volume and a new boot program. It answers as `create` does. */
  start(machine: Machine, order: Order): Promise<Refused | null>;
  stop(machine: Machine): Promise<void>;
  delete(machine: Machine): Promise<void>;
}

/** A pool's settings, or only the name of a provider that needs none to list and release machines. */
export type ProviderChoice = Pick<Rent, "provider"> & Partial<Rent>;

export interface Shell {
  /** Where `.github/epm/` is checked out. */
  folder(): Promise<string>;
  readonly env: Readonly<Record<string, string>>;
  hide(text: string): string;
  say(line: string): void;
}

interface ProviderTools {
  readonly env: NodeJS.ProcessEnv;
  readonly clock: Clock;
  /** Null on a user's own machine, where a repository's commands are never run. */
  readonly shell: Shell | null;
}

export interface ProviderClient {
  open(choice: ProviderChoice, tools: ProviderTools): Provider;
  /** Whether these variables lead it to the fake of `epm local`. */
  isFake(env: NodeJS.ProcessEnv): boolean;
}
