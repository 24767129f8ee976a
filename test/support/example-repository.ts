import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inject } from "vitest";
import { GitFolder } from "../../src/local/git-folder.ts";
import { CONFIG_PATH } from "../../src/protocol/names.ts";

/** Every lab starts from one commit, which global-setup.ts has made. */
export function copyExample(folder) {
  cpSync(inject("exampleRepository"), folder, { recursive: true });
}

/** What git has said in this worker, by the question and where the refs stood. */
const answers = new Map();

function refsIn(folder) {
  const root = join(folder, ".git/refs");
  try {
    return readdirSync(root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .map((file) => `${file.slice(root.length)} ${readFileSync(file, "utf8")}`)
      .join("");
  } catch (error) {
    // A push is moving a ref at this moment.
    if (error.code === "ENOENT") return null;
    throw error;
  }
}

/** The real repository. Starting git costs more than the rest of a scenario, so no question is put twice. */
export async function openCachedGit(folder, configFile) {
  const git = new GitFolder(folder, "main", configFile);
  for (const method of ["resolve", "isAncestor", "readFile", "diff"]) {
    const ask = git[method].bind(git);
    git[method] = async (...args) => {
      const refs = refsIn(folder);
      if (refs === null || args.includes(CONFIG_PATH)) return ask(...args);
      const key = JSON.stringify([refs, method, args]);
      if (answers.has(key)) return answers.get(key);
      const answer = await ask(...args);
      if (refsIn(folder) === refs) answers.set(key, answer);
      return answer;
    };
  }
  return git;
}
