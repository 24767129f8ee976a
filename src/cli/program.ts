import { Argument, Command, InvalidArgumentError, Option } from "commander";
import packageJson from "../../package.json" with { type: "json" };
import { STATUSES } from "../protocol/names.ts";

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

function whole(value: string): number {
  if (!/^[1-9]\d*$/.test(value)) throw new InvalidArgumentError("Give a whole number above 0, such as 50.");
  return Number(value);
}

function fraction(value: string): number {
  if (!(value.trim() !== "" && Number(value) >= 0 && Number(value) < 1))
    throw new InvalidArgumentError("Give a number from 0 to under 1, such as 0.01 for 1%.");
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

const CELL = "a cell's name, or a part of it such as seed=42";
const SPEC_FILE = "Markdown with a run spec, or the spec alone in YAML; - is standard input";
const ANSWER_SECONDS = 300;

/** A command that talks to GitHub. */
function remote(name: string): Command {
  return reaching(program.command(name)).option("--json", "print JSON");
}

function reaching(command: Command): Command {
  return command
    .option("-R, --repo <[host/]owner/name>", "the repository (default: $GH_REPO, or this folder's origin)")
    .option("--api-url <url>", "GitHub's API (default: $GITHUB_API_URL, or that of the repository's host)")
    .addOption(
      new Option(
        "--local",
        "use the epm local that serves this repository (default: if no other is named or found)",
      ).conflicts("apiUrl"),
    )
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
  .option("--agent-guide", "also add a short guide for coding agents to AGENTS.md")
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

program
  .command("new")
  .description("write a starting spec, from a look at the repository")
  .argument("[file]", "where to write it; - is standard output", "experiment.md")
  .option("--json", "print JSON")
  .action(async (file, options) => (await import("./subcommands/new.ts")).newSpec(file, options));

remote("try")
  .description("run one cell here, on the working tree, as a job would")
  .argument("<file>", SPEC_FILE)
  .argument("[cell]", `${CELL} (default: the first)`)
  .option("--variant <name>", "which of the spec's variants (default: the first)")
  .action(async (file, cell, options) => (await import("./subcommands/try.ts")).tryCell(file, cell, options));

remote("file")
  .description("check a spec, and file it as an issue")
  .argument("<file>", SPEC_FILE)
  .requiredOption("-t, --title <text>", "the issue's title")
  .action(async (file, options) => (await import("./subcommands/file.ts")).file(file, options));

remote("edit")
  .description("replace an issue's spec, and ask for a new plan")
  .argument("<issue>", ISSUE)
  .argument("<file>", SPEC_FILE)
  .option("--timeout <seconds>", "how long to wait for the plan", positive, ANSWER_SECONDS)
  .action(async (issue, file, options) => (await import("./subcommands/edit.ts")).edit(issue, file, options));

remote("show")
  .description("show the plan, progress, failure or results that matter now, and the card")
  .argument("<issue>", ISSUE)
  .action(async (issue, options) => (await import("./subcommands/show.ts")).show(issue, options));

remote("say")
  .description("comment, and print the bot's answer; fails if the command is refused")
  .argument("<issue>", ISSUE)
  .argument("<text...>", "a command such as approve, or any comment; - is standard input")
  .option("--timeout <seconds>", "how long to wait for the answer", positive, ANSWER_SECONDS)
  .action(async (issue, text, options) => (await import("./subcommands/say.ts")).say(issue, text, options));

remote("wait")
  .description("wait until a person is needed, or the issue has ended")
  .argument("<issue>", ISSUE)
  .addOption(new Option("--until <status>", "wait for this status instead").choices(STATUSES))
  .option("--timeout <seconds>", "fail after this long", positive)
  .action(async (issue, options) => (await import("./subcommands/wait.ts")).wait(issue, options));

remote("logs")
  .description("print a cell's whole log; with --json, also what made the cell")
  .argument("<issue>", ISSUE)
  .argument("[cell]", `${CELL}, or setup (default: those that failed, or all)`)
  .option("-f, --follow", "keep printing until the cell or the run ends")
  .option("--tail <lines>", "only the last lines", whole)
  .action(async (issue, cell, options) => (await import("./subcommands/logs.ts")).logs(issue, cell, options));

remote("get")
  .description("fetch a run's files from their stores, checked by hash")
  .argument("<issue>", ISSUE)
  .argument("[cell]", `${CELL} (default: all)`)
  .argument("[pattern]", "a file, a folder or a glob such as '*.json' (default: all)")
  .requiredOption("-o, --out <dir>", "where to put them")
  .action(async (issue, cell, pattern, options) =>
    (await import("./subcommands/get.ts")).get(issue, cell, pattern, options),
  );

remote("rerun")
  .description("run a cell again here, at its commit with its inputs, and say whether the metrics agree")
  .argument("<issue>", ISSUE)
  .argument("<cell>", CELL)
  .requiredOption("-o, --out <dir>", "a new folder for its output")
  .option("--tolerance <fraction>", "the relative difference that still agrees", fraction, 1e-6)
  .option("--metric <name>", "compare only this one; give it again for more", repeatable)
  .action(async (issue, cell, options) =>
    (await import("./subcommands/rerun.ts")).rerun(issue, cell, options),
  );

reaching(program.command("mcp"))
  .description("serve these operations to a coding agent over stdio, with no way to approve")
  .action(async (options) => (await import("./subcommands/mcp.ts")).mcp(options));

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
  .option("--no-decisions", "refuse a marker that would approve, override or skip a review")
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
  .addOption(new Option("--campaign", "run a campaign, with a scripted proposer").conflicts("recipe"))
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

reaching(program.command("check-result"))
  .description("check a clean result's shape, and trace its numbers to the results")
  .argument("<file>", "the write-up, whose first line is its # title; - is standard input")
  .addOption(new Option("--issue <issue>", "take the numbers from this issue's results").conflicts("results"))
  .option("--results <file>", "a JSON or CSV file that holds the numbers; give it again for more", repeatable)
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
