/** Stops in good order on the first signal. The same signal again ends the process at once. */
export function stopOnSignal(stop: () => Promise<void>): void {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.once(signal, () => void stop().then(() => process.exit()));
}
