#!/usr/bin/env node
import { CommanderError } from "commander";
import { UsageError } from "./output.ts";
import { program } from "./program.ts";

// `epm demo | head` is not an error.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

program.hook("preAction", async (_, command) => {
  if (["status", "show", "wait", "results", "logs"].includes(command.name()))
    (await import("./short-lived.ts")).skipCompilingSchemas();
});

try {
  await program.parseAsync();
} catch (error) {
  // Commander has said what is wrong itself.
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : 2);
  console.error(`epm: ${error instanceof Error ? error.message : error}`);
  process.exitCode = error instanceof UsageError ? 2 : 1;
}
