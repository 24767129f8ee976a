import { writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { join } from "node:path";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { execa } from "execa";
import { InvalidAnswer } from "../../agents/answer-context.ts";
import { LONGEST_HANDOVER, type Ticket } from "../../agents/handover.ts";
import { shorten } from "../../protocol/text/problems.ts";
import { quoted } from "../../protocol/text/validate.ts";
import type { Git } from "../process/git-remote.ts";
import type { Secrets } from "../process/secrets.ts";
import type { Environment } from "./adapter.ts";

// The implementer's edits travel as a patch, to a machine where it has never run and that has the token.

/** Holds the brief's files, inside the checkout because Claude Code reads nothing outside it. */
export const BRIEF_FOLDER = ".epm-brief";

const LARGEST_PATCH = 4_000_000;
const CHANGED_PATHS = ["diff-index", "--cached", "--no-renames", "--name-only", "-z"];

function forbiddenIn(changedPaths: string): string[] {
  return changedPaths.split("\0").filter((path) => /^\.github(?:\/|$)/i.test(path));
}

/** Throws `InvalidAnswer` for what the implementer can still put right. */
export async function collectChanges(
  checkout: string,
  start: string,
  secrets: Secrets,
  env: Environment,
): Promise<string> {
  const options = { cwd: checkout, env: { ...env, GIT_CONFIG_GLOBAL: devNull }, extendEnv: false } as const;
  const git = async (...args: string[]): Promise<Buffer> =>
    Buffer.from(
      (await execa("git", args, { ...options, encoding: "buffer", stripFinalNewline: false })).stdout,
    );
  await git("add", "--all");
  await git("rm", "-r", "--cached", "--force", "--quiet", "--ignore-unmatch", BRIEF_FOLDER);
  const changed = (await git(...CHANGED_PATHS, start)).toString();
  const forbidden = forbiddenIn(changed);
  if (forbidden.length > 0)
    throw new InvalidAnswer(
      `Changes under \`.github/\` are refused. Undo them: ${quoted(forbidden.slice(0, 10))}.`,
    );
  const tooLarge = new InvalidAnswer(
    `The changes are too large to commit. Remove data and generated files. These changed: ${quoted(changed.split("\0").filter(Boolean).slice(0, 20))}.`,
  );
  const diff = (form: string): Promise<Buffer> =>
    git("diff-index", "--cached", "--patch", "--full-index", "--find-renames", form, start).catch((error) => {
      throw error.isMaxBuffer ? tooLarge : error;
    });
  const patch = await diff("--binary");
  if (patch.length > LARGEST_PATCH) throw tooLarge;
  const added = (await diff("--text")).toString().replace(/^[ -].*/gm, "");
  if (secrets.areIn(added)) throw new InvalidAnswer("A changed file holds a secret. Remove it.");
  const params = { [constants.BROTLI_PARAM_QUALITY]: 10 };
  const packed = brotliCompressSync(patch, { params }).toString("base64");
  if (packed.length > LONGEST_HANDOVER) throw tooLarge;
  return packed;
}

/** Commits packed changes to the ticket's branch, with `git` in the empty repository `folder`. Resolves to the commit. */
export async function commitChanges(
  git: Git,
  folder: string,
  { commits, branch, issue, name, job }: Ticket,
  { changes, subject }: { readonly changes: string; readonly subject: string },
): Promise<string> {
  const patch = brotliDecompressSync(Buffer.from(changes, "base64"), { maxOutputLength: LARGEST_PATCH });
  await git("fetch", "--quiet", "--depth", "1", "origin", commits.work);
  const joined = commits.replaced && commits.replaced !== commits.work ? ["-p", commits.replaced] : [];
  if (joined[1]) await git("fetch", "--quiet", "--depth", "1", "origin", joined[1]);
  let commit = commits.work;
  if (patch.length > 0 || joined.length > 0) {
    // Nothing is checked out, so no file of the agent's is ever on this disk as itself.
    await writeFile(join(folder, "changes.patch"), patch);
    await git("read-tree", commits.work);
    if (patch.length > 0) await git("apply", "--cached", "--whitespace=nowarn", "changes.patch");
    const forbidden = forbiddenIn(await git(...CHANGED_PATHS, commits.work));
    if (forbidden.length > 0)
      throw new Error(`Changes under \`.github/\` are refused: ${quoted(forbidden.slice(0, 10))}.`);
    // Without `#`, `@`, `/` and brackets, a subject cannot close an issue, mention anyone or skip the checks.
    const words = subject
      .replace(/[^\p{L}\p{N}.,'()=+_-]+/gu, " ")
      .replace(/\bGH-/gi, "")
      .trim();
    const message = `${shorten(words, 72) || `Implement issue ${issue}`}\n\nWritten by the agent ${name}, in epm job ${job}.`;
    commit = await git("commit-tree", await git("write-tree"), "-p", commits.work, ...joined, "-m", message);
  }
  try {
    await git("push", "--quiet", "origin", `${commit}:refs/heads/${branch}`);
  } catch (error) {
    const why = /`workflows` permission/.test(String(error))
      ? `The default branch's workflows have changed since the agent's start, and a job may not push a branch with older ones. Push \`${branch}\` yourself, from the default branch, and say \`retry\`.`
      : "Somebody may have pushed to it meanwhile, or it is protected.";
    throw new Error(`The push to \`${branch}\` was refused. ${why}`, { cause: error });
  }
  return commit;
}
