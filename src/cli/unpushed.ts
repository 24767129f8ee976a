import type { Repository } from "../github/client.ts";
import { readRef } from "../github/repository/refs.ts";
import { outputOf } from "../local/output-of.ts";
import { count } from "../messages/text/format.ts";
import { choicesOf, type RunSpec } from "../protocol/spec/run-spec.ts";
import { printable } from "./input.ts";

/** Says what this clone has that a job would not get. */
export async function warnOfUnpushed(repository: Repository, spec: RunSpec): Promise<void> {
  const git = (...args: string[]): Promise<string | null> => outputOf("git", ...args);
  const [branch, changed] = await Promise.all([
    git("branch", "--show-current"),
    git("status", "--porcelain", "--untracked-files=no"),
  ]);
  const warnings: string[] = [];
  for (const ref of new Set(choicesOf(spec).flatMap((choice) => choice.spec.ref ?? []))) {
    const pushed = (await readRef(repository, ref))?.commit;
    const own = await git("rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`);
    if (!pushed) warnings.push(`${ref} is not pushed, so nothing can run yet. Run "git push origin ${ref}".`);
    else if (own && own !== pushed) {
      // A commit that was never fetched cannot be compared with.
      const ahead =
        (await git("rev-list", "--count", `${pushed}..${own}`)) ??
        (await git("rev-list", "--count", own, "--not", "--remotes"));
      if (Number(ahead) > 0)
        warnings.push(
          `${count(Number(ahead), "commit")} of ${ref} ${ahead === "1" ? "is" : "are"} not pushed, and would not run. Run "git push origin ${ref}", and then "epm edit" for a new plan.`,
        );
    }
    const elsewhere =
      branch &&
      branch !== ref &&
      Number(await git("rev-list", "--count", `${own ?? pushed ?? "HEAD"}..HEAD`));
    if (elsewhere)
      warnings.push(
        `The spec runs ${ref}, which lacks ${count(elsewhere, "commit")} of ${branch}, the branch that you are on.`,
      );
  }
  if (changed) warnings.push("Some files have changes that are not committed. Only commits run.");
  for (const warning of warnings) console.error(`epm: ${printable(warning)}`);
}
