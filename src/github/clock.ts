import { setTimeout as sleep } from "node:timers/promises";

export interface Clock {
  now(): number;
  sleep(milliseconds: number): Promise<void>;
  /** Calls back once, and does not keep the process alive. Returns a function that cancels it. */
  after(milliseconds: number, callback: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (milliseconds) => sleep(milliseconds),
  after(milliseconds, callback) {
    const timer = setTimeout(callback, milliseconds).unref();
    return () => clearTimeout(timer);
  },
};
