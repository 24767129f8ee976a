import { appendFile, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { BriefSources } from "../../agents/brief.ts";
import type { Ticket } from "../../agents/handover.ts";
import { OWN_FOLDER, type Prompt, promptNames, readPrompt } from "../../agents/prompts.ts";
import type { RunResults } from "../../protocol/results/run-results.ts";
import { encodeTable, type ResultsTable, TABLE_FILE } from "../../protocol/results/table.ts";
import type { Git } from "../process/git-remote.ts";
import { BRIEF_FOLDER } from "./changes.ts";

export interface ResultFiles {
  readonly table: ResultsTable;
  readonly published: RunResults["published"];
}

/** The folder that one agent works in. `git` runs in its `checkout`, and can read the repository. */
export class Workspace {
  constructor(
    private readonly git: Git,
    private readonly folder: string,
    private readonly commits: Ticket["commits"],
  ) {}

  /** History comes without files, which git then fetches only as they are needed. */
  async fetch(): Promise<void> {
    await this.git(
      "fetch",
      "--quiet",
      "--filter=blob:none",
      "origin",
      ...new Set(Object.values(this.commits)),
    );
    await this.extract(this.commits.trusted, OWN_FOLDER, join(this.folder, "own"));
  }

  /** The built-in prompt, under the repository's own. Those come from the default branch, never from the code under review. */
  async prompt(builtins: string, names: readonly string[]): Promise<Prompt> {
    const files = [
      { file: join(builtins, `${names[0]}.md`), shown: `prompts/${names[0]}.md` },
      ...names.map((name) => ({
        file: join(this.folder, "own", "prompts", `${name}.md`),
        shown: `${OWN_FOLDER}/prompts/${name}.md`,
      })),
    ];
    let prompt: Prompt | undefined;
    for (const { file, shown } of files) {
      const text = await readFile(file, "utf8").catch((error) => {
        if (error.code === "ENOENT") return null;
        throw error;
      });
      const read = text === null ? null : readPrompt(text, prompt);
      if (read?.ok === false) {
        const problems = read.problems.map(
          ({ line, message, fix }) => `Line ${line} of \`${shown}\`: ${message} ${fix}`,
        );
        throw new Error(problems.join(" "));
      }
      prompt = read?.value ?? prompt;
    }
    if (!prompt) throw new Error(`The action has no prompt \`${names[0]}.md\`. Copy its whole folder again.`);
    return prompt;
  }

  async prompts(builtins: string, role: string): Promise<{ rules: Prompt; own: Prompt }> {
    return {
      rules: await this.prompt(builtins, ["ground-rules"]),
      own: await this.prompt(builtins, promptNames(role)),
    };
  }

  async fill(wantsDiff: boolean, results: ResultFiles | null): Promise<BriefSources> {
    const { work, base } = this.commits;
    // Before the checkout, whose `.gitattributes` could have a change shown as binary.
    const range = ["--no-ext-diff", "--no-textconv", "--no-color", `${base}...${work}`];
    const diff = wantsDiff ? await this.git("diff", ...range) : "";
    const stat = diff && (await this.git("diff", "--stat=160", "--stat-count=200", ...range));
    // What is kept in Git LFS is weights and data, which no agent reads.
    const withoutLfs = ["smudge=", "process=", "required=false"].flatMap((setting) => [
      "-c",
      `filter.lfs.${setting}`,
    ]);
    await this.git(...withoutLfs, "checkout", "--quiet", "--detach", work);
    const files = join(this.folder, "checkout", BRIEF_FOLDER);
    await rm(files, { recursive: true, force: true });
    await mkdir(files);
    await mkdir(join(this.folder, "checkout", ".git", "info"), { recursive: true });
    await appendFile(join(this.folder, "checkout", ".git", "info", "exclude"), `/${BRIEF_FOLDER}/\n`);
    if (diff) await writeFile(join(files, "changes.diff"), `${diff}\n`);
    const published = results?.published;
    if (published) {
      await this.git("fetch", "--quiet", "--filter=blob:none", "origin", published.commit);
      await this.extract(published.commit, published.results.replace(/\/[^/]*$/, ""), join(files, "results"));
    }
    if (results) {
      await mkdir(join(files, "results"), { recursive: true });
      await writeFile(join(files, "results", TABLE_FILE), encodeTable(results.table));
    }
    return {
      diff: diff ? { text: diff, stat, file: `${BRIEF_FOLDER}/changes.diff` } : null,
      resultsFolder: results && `${BRIEF_FOLDER}/results`,
    };
  }

  private async extract(commit: string, path: string, destination: string): Promise<void> {
    await mkdir(destination, { recursive: true });
    if ((await this.git("ls-tree", "-d", commit, "--", path)) === "") return;
    const source = `--source=${commit}:${path}`;
    await this.git(
      "-C",
      destination,
      `--git-dir=${join(this.folder, "checkout", ".git")}`,
      "--work-tree=.",
      "restore",
      source,
      "--overlay",
      "--",
      ".",
    );
  }
}
