import { posix } from "node:path";
import picomatch from "picomatch";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { stagesOf } from "../../protocol/spec/stages.ts";
import { digest } from "../../protocol/text/digest.ts";
import type { Git } from "../process/git-remote.ts";

/** Of the commit, and so from before `setup` or a step could change a file. */
export interface CodeHashes {
  readonly tree: string;
  /** For each path in a `code` or in `needs`. Null if it matches no file, or a link, which may lead anywhere. */
  readonly paths: Readonly<Record<string, string | null>>;
}

const [LINK, SUBMODULE] = ["120000", "160000"];

export async function hashCode(git: Git, spec: RunSpec): Promise<CodeHashes> {
  const tree = await git("rev-parse", "HEAD^{tree}");
  const named = stagesOf(spec).flatMap(({ code }) => Object.values(code).flat());
  if (named.length === 0) return { tree, paths: {} };
  const entries = (await git("ls-tree", "-r", "-z", "HEAD")).split("\0").filter(Boolean);
  const hashOf = (written: string): string | null => {
    const pattern = posix.normalize(written).replace(/\/$/, "");
    const matches = picomatch([pattern, `${pattern}/**`], { dot: true });
    const found = entries.filter((entry) => {
      const path = entry.slice(entry.indexOf("\t") + 1);
      const leadsThere = pattern.startsWith(`${path}/`) && [LINK, SUBMODULE].includes(entry.slice(0, 6));
      return pattern === "." || `${path}/`.startsWith(`${pattern}/`) || leadsThere || matches(path);
    });
    return found.length === 0 || found.some((entry) => entry.startsWith(LINK)) ? null : digest(found);
  };
  const paths = new Set([...named, ...(spec.needs ?? []).filter((need) => !need.includes("://"))]);
  return { tree, paths: Object.fromEntries([...paths].map((path) => [path, hashOf(path)])) };
}
