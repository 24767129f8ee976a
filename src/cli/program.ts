import { Argument, Command, InvalidArgumentError, Option } from "commander";
import packageJson from "../../package.json" with { type: "json" };

function port(value: string): number {
  if (!/^\d+$/.test(value) || Number(value) > 65_535)
    throw new InvalidArgumentError("Give a number from 0 to 65535.");
  return Number(value);
}

function positive(value: string): number {
  if (!(Number(value) > 0 && Number.isFinite(Number(value))))
    throw new InvalidArgumentError("Give a number above 0, such as 0.01.");
  return Number(value);
}

function repeatable(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

// Each command loads its own code, so that none pays for another's start-up.
export const program = new Command("epm")
  .description(packageJson.description)
  .version(packageJson.version)
  .exitOverride()
  .showHelpAfterError()
  .addHelpText(
    "after",
    "\nExit codes: 0 for success, 1 for a failure or a finding, 2 for a wrong command line.",
  );

const ISSUE = "an issue: its number, owner/name#NUMBER, or its URL";

/** A command that talks to GitHub. */
function remote(name: string): Command {
  return program
    .command(name)
    .option("-R, --repo <[host/]owner/name>", "the repository (default: $GH_REPO, or this folder's origin)")
    .option("--api-url <url>", "GitHub's API (default: $GITHUB_API_URL, or that of the repository's host)")
    .option("--json", "print JSON")
    .addHelpText("after", "\nThe token comes from GH_TOKEN, GITHUB_TOKEN, GH_ENTERPRISE_TOKEN or gh.");
}

remote("init")
  .description("install epm in this repository, or upgrade it; your edits are kept")
  .addOption(
    new Option("--host <host>", "who runs the bot, for a new config (default: actions)").choices([
      "actions",
      "app",
    ]),
  )
  .option("--dry-run", "show the changes, and make none")
  .option("-y, --yes", "do not ask")
  .option("--force", "replace edited files too, except the config")
  .option("--no-labels", "do not create the labels on GitHub")
  .action(async (options) => (await import("./subcommands/init.ts")).init(options));

remote("doctor")
  .description("check the installation, and say how to fix each problem")
  .option("--stores", "also try each store from this machine, which should be a runner")
  .addOption(
    new Option(
      "--smoke [pool]",
      "instead run one tiny experiment, archive it, and say what worked",
    ).conflicts("stores"),
  )
  .option("--timeout <minutes>", "how long each link of --smoke may take", positive, 15)
  .action(async (options) => (await import("./subcommands/doctor.ts")).doctor(options));

remote("status")
  .description("show what waits on you, or where one issue stands")
  .argument("[issue]", ISSUE)
  .action(async (issue, options) => (await import("./subcommands/status.ts")).status(issue, options));

remote("dashboard")
  .description("serve the dashboard on this machine, posting as you, or write it as a static site")
  .argument(
    "[source...]",
    "owner/name, or files that gh has exported, as for replay (default: this repository)",
  )
  .option("--out <dir>", "write a read-only site there instead; files that epm did not write are kept")
  .addOption(
    new Option("--port <number>", "the port on 127.0.0.1; 0 picks a free one")
      .argParser(port)
      .default(0)
      .conflicts("out"),
  )
  .option("--open", "open it in a browser")
  .action(async (sources, options) =>
    (await import("./subcommands/dashboard.ts")).dashboard(sources, options),
  );

remote("post")
  .description("post a marker, with the next version, and in parts if it is long")
  .argument("<issue>", ISSUE)
  .argument("<kind>", "the marker's kind, such as plan or code-review")
  .option("--verdict <word>", "the verdict, for a kind that has one")
  .option("-F, --file <file>", "the text; - is standard input")
  .addOption(new Option("-b, --body <text>", "the text itself").conflicts("file"))
  .option("--attribute <key=value...>", "attributes for the tag, such as commit=1a2b3c4")
  .action(async (issue, kind, options) => (await import("./subcommands/post.ts")).post(issue, kind, options));

remote("reconcile")
  .description("make the bot look at an issue, or show what it would do and why")
  .argument("<issue>", ISSUE)
  .option("--dry-run", "only show it")
  .action(async (issue, options) => (await import("./subcommands/reconcile.ts")).reconcile(issue, options));

remote("pods")
  .description("list the rented machines, or release one")
  .addArgument(new Argument("[action]").choices(["list", "release"]).default("list"))
  .argument("[machine]", "the name of the one to release")
  .option("--all", "list deleted machines too")
  .option("--discard", "delete it even if it holds unverified files")
  .action(async (action, machine, options) =>
    (await import("./subcommands/pods.ts")).pods(action, machine, options),
  );

program
  .command("validate")
  .description("check a config, or a run spec in YAML or Markdown")
  .argument("[file...]", "- is standard input (default: this repository's config)")
  .option("--config <file>", "the config whose pools and stores a spec may name (default: this repository's)")
  .option("--json", "print one line of JSON for each file")
  .action(async (files, options) => (await import("./subcommands/validate.ts")).validate(files, options));

program
  .command("register")
  .description("create the GitHub App, and save its secrets")
  .argument("<url>", "the HTTPS address at which GitHub and the runners will reach the App")
  .option("--org <login>", "the organization that owns the repositories (default: your own account)")
  .option("--name <name>", "the name to suggest; it must be unique on GitHub")
  .option("--board", "also ask for write access to the organization's projects")
  .option("--figures", "also ask for write access to contents, for the figures of jobs of over 24 hours")
  .option("--out <file>", "the file for the secrets (default: .env)")
  .option("--port <number>", "the link's port on 127.0.0.1; 0 picks a free one", port, 0)
  .option("--api-url <url>", "GitHub's API (default: $GITHUB_API_URL, or github.com's)")
  .action(async (url, options) => (await import("./subcommands/register.ts")).register(url, options));

program
  .command("serve")
  .description("run the GitHub App, with the settings in the environment or .env")
  .action(async () => (await import("./subcommands/serve.ts")).serve());

program
  .command("local")
  .description("run the App, a GitHub, a runner and the dashboard on this machine")
  .option("--repo <dir>", "the git repository to run (default: a copy of the example project)")
  .option("--data <dir>", "where issues and runs are kept (default: a new temporary folder)")
  .option("--config <file>", "use this instead of the repository's .github/epm.yml")
  .option("--port <number>", "the port on 127.0.0.1; 0 picks a free one", port, 0)
  .option("--open", "open the dashboard in a browser")
  .option("--json", "print one line of JSON once it is ready")
  .action(async (options) => (await import("./subcommands/local.ts")).local(options));

program
  .command("demo")
  .description("play one experiment from start to end, and print the conversation")
  .option("--recipe <name>", "train a language model: marker-leakage, answer-only or prompt-distillation")
  .option("--open", "then keep running, and open the dashboard in a browser")
  .action(async (options) => (await import("./subcommands/demo.ts")).demo(options));

program
  .command("parse")
  .description("show the markers and commands that the bot reads in comments")
  .argument("<file...>", "files of one comment each; - is standard input")
  .option("--json", "print one line of JSON for each file")
  .action(async (files, options) => (await import("./subcommands/parse.ts")).parse(files, options));

remote("replay")
  .description("show what the bot would have stopped in past issues")
  .argument(
    "<issue...>",
    "owner/name#NUMBER, or a file from: gh issue view N --json number,title,body,author,labels,comments",
  )
  .action(async (files, options) => (await import("./subcommands/replay.ts")).replay(files, options));

remote("results")
  .description("show every cell and metric of an issue's run, and its comparison")
  .argument("<issue>", ISSUE)
  .addOption(new Option("--csv", "print a header and a row for each cell").conflicts("json"))
  .option("--curves", "give the curves: with --json in each cell, and otherwise as CSV")
  .action(async (issue, options) => (await import("./subcommands/results.ts")).results(issue, options));

remote("compare")
  .description("say which arm is better, with intervals and a stated error rate")
  .argument("<source...>", "an issue, or a CSV or JSON file with a row for each run; - is standard input")
  .requiredOption("--metric <name>", "what to compare")
  .addOption(new Option("--goal <goal>", "which way is better").choices(["max", "min"]).default("max"))
  .option("--by <a,b>", "the parameters that tell arms apart (default: all but the seed)", repeatable)
  .option("--baseline <key=value>", "the arm that the others are compared with", repeatable)
  .option("--paired", "pair the arms' runs by seed")
  .option("--margin <number>", "a difference that is too small to matter", positive)
  .option("--unit <column>", "compare example by example; this column names the example")
  .action(async (sources, options) => (await import("./subcommands/compare.ts")).compare(sources, options));

program
  .command("check-result")
  .description("check a clean result's shape, and trace its numbers to the results")
  .argument("<file>", "the write-up, whose first line is its # title; - is standard input")
  .requiredOption(
    "--results <file>",
    "a JSON or CSV file that holds the numbers; give it again for more",
    repeatable,
  )
  .addOption(new Option("--fill", "print the text with its references filled in").conflicts("json"))
  .option("--strict", "fail on an unconfirmed number too")
  .option("--config <file>", "take `result_check` from this epm.yml")
  .option("--json", "print one line of JSON")
  .action(async (file, options) =>
    (await import("./subcommands/check-result.ts")).checkResultFile(file, options),
  );

program
  .command("verify")
  .description("check stored outputs by size and hash")
  .argument("<target>", "a manifest, an issue's or a job's folder in a store, or owner/repo#N")
  .option("--config <file>", "take the stores from this epm.yml")
  .option("--json", "print one line of JSON")
  .action(async (target, options) => (await import("./subcommands/verify.ts")).verify(target, options));
