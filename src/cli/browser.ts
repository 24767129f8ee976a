import { spawn } from "node:child_process";

/** On a machine without a browser this does nothing, so the address is always printed too. */
export function openInBrowser(url: string): void {
  const program = process.env.BROWSER || (process.platform === "darwin" ? "open" : "xdg-open");
  spawn(program, [url], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}

/** Other users can read a command line, so on Linux, where the key is not needed, it is left out. */
export function showDashboard(origin: string, key: string): void {
  openInBrowser(process.platform === "linux" ? `${origin}/` : linkTo(origin, key));
}

export function linkTo(origin: string, key: string): string {
  return `${origin}/?key=${key}`;
}
