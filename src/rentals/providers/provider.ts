import type { Shape } from "../../config/rentals.ts";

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
  stop(machine: Machine): Promise<void>;
  delete(machine: Machine): Promise<void>;
}
