import { styleText } from "node:util";
import { inFile, type Problem } from "../protocol/text/problems.ts";
import { printable } from "./input.ts";

/** The command line itself is wrong. It exits with 2, where a failure exits with 1. */
export class UsageError extends Error {}

export function paint(color: "green" | "yellow" | "red" | "bold" | "dim", text: string): string {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const isForced = Boolean(FORCE_COLOR) && FORCE_COLOR !== "0";
  const isWanted = !NO_COLOR && (isForced || (process.stdout.isTTY && TERM !== "dumb"));
  return isWanted ? styleText(color, text, { validateStream: false }) : text;
}

export function problemLine(file: string, problem: Problem): string {
  return printable(`${inFile(file, problem)} ${problem.fix}`);
}

/** For the `catch` of a server that was to listen on `port`. */
export function explainPort(port: number | undefined): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    throw error.code === "EADDRINUSE"
      ? new Error(`Port ${port} is in use. Give another, or --port 0 for any free one.`)
      : error;
  };
}
