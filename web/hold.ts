/** Longer than a slow double click, and than it takes to see that a button has changed. */
const HOLD = 1_000;

let holds = 0;

/** A click or a key that comes just after the buttons changed was meant for those before, so it does nothing. */
export function holdButtons(until: Promise<unknown> = Promise.resolve()): void {
  const count = (change: number): void => {
    holds += change;
    document.documentElement.classList.toggle("sending", holds > 0);
  };
  count(1);
  void until.finally(() => setTimeout(() => count(-1), HOLD));
}

export function areButtonsHeld(): boolean {
  return holds > 0;
}
