import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { startingSpec } from "../../install/starting-spec.ts";
import { outputOf, repositoryRoot } from "../../local/output-of.ts";

const LARGEST_READ = 500_000;

export async function newSpec(file: string, options: { readonly json?: boolean }): Promise<void> {
  if (file !== "-" && existsSync(file))
    throw new Error(`${file} is there already. Name another file, as in "epm new second.md".`);
  const root = await repositoryRoot();
  const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const { stdout } = await execa("git", list, { cwd: root });
  const read = (path: string): string => {
    const stats = statSync(join(root, path), { throwIfNoEntry: false });
    return stats?.isFile() && stats.size < LARGEST_READ ? readFileSync(join(root, path), "utf8") : "";
  };
  const ref =
    (await outputOf("git", "branch", "--show-current")) ??
    (await outputOf("git", "rev-parse", "HEAD")) ??
    "main";
  const { yaml, notes } = startingSpec({ paths: stdout.split("\0").filter(Boolean), read, ref });
  const text = /\.ya?ml$/i.test(file)
    ? yaml
    : `---\n${yaml}---\nSay here what question this experiment answers.\n`;
  if (file !== "-") writeFileSync(file, text, { flag: "wx" });
  if (options.json) return console.log(JSON.stringify({ file, text, notes }));
  process.stdout.write(text);
  for (const note of notes) console.error(`epm: ${note}`);
  if (file !== "-") console.error(`epm: That is now in ${file}. Edit it, and run "epm try ${file}".`);
}
