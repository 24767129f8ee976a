#!/usr/bin/env node
import { Command, InvalidArgumentError } from "commander";
import packageJson from "../../package.json" with { type: "json" };

function port(value: string): number {
  if (!/^\d+$/.test(value) || Number(value) > 65_535)
    throw new InvalidArgumentError("Give a number from 0 to 65535.");
  return Number(value);
}

// Each command loads its own code, so that none pays for another's start-up.
const program = new Command("epm")
  .description(packageJson.description)
  .version(packageJson.version)
  .showHelpAfterError();

program
  .command("serve")
  .description(
    "run the GitHub App; reads APP_ID, PRIVATE_KEY_PATH and WEBHOOK_SECRET from the environment or .env",
  )
  .action(async () => (await import("./serve.ts")).serve());

program
  .command("local")
  .description("run the App, a GitHub and a runner on this machine")
  .option("--repo <dir>", "the git repository to run (default: a copy of the example project)")
  .option("--data <dir>", "where issues and runs are kept (default: a new temporary folder)")
  .option("--config <file>", "use this instead of the repository's .github/epm.yml")
  .option("--port <number>", "the port on 127.0.0.1; 0 picks a free one", port, 0)
  .option("--json", "print one line of JSON once it is ready")
  .action(async (options) => (await import("./local.ts")).local(options));

program
  .command("demo")
  .description("play one experiment from start to end, and print the conversation")
  .option("--recipe <name>", "train a language model: marker-leakage, answer-only or prompt-distillation")
  .action(async (options) => (await import("./demo.ts")).demo(options));

program
  .command("parse")
  .description("show the markers and commands that the bot reads in comments")
  .argument("<file...>", "files of one comment each; - is standard input")
  .option("--json", "print one line of JSON for each file")
  .action(async (files, options) => (await import("./parse.ts")).parse(files, options));

program
  .command("replay")
  .description("show what the bot would have stopped in past issues")
  .argument("<file...>", "the output of: gh issue view N --json number,title,body,author,labels,comments")
  .option("--json", "print one line of JSON for each file")
  .action(async (files, options) => (await import("./replay.ts")).replay(files, options));

program
  .command("check-result")
  .description("check a clean result's shape, and trace its numbers to the results")
  .argument("<file>", "the write-up, whose first line is its # title; - is standard input")
  .requiredOption("--results <file>", "the JSON file that holds the numbers")
  .option("--config <file>", "take the banned phrases from this epm.yml")
  .option("--json", "print one line of JSON")
  .action(async (file, options) => (await import("./check-result.ts")).checkResultFile(file, options));

program
  .command("verify")
  .description("check stored outputs by size and hash")
  .argument("<target>", "a manifest, an issue's or a job's folder in a store, or owner/repo#N")
  .option("--config <file>", "take the stores from this epm.yml")
  .option("--json", "print one line of JSON")
  .action(async (target, options) => (await import("./verify.ts")).verify(target, options));

// `epm demo | head` is not an error.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  console.error(`epm: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}
