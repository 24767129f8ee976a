import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { dump } from "js-yaml";
import { git } from "../../../src/local/git-folder.ts";
import { Journal } from "../../../src/local/github/journal.ts";
import { PEOPLE } from "../../../src/local/github/rows.ts";
import { startLocal } from "../../../src/local/start.ts";
import { StoredLocal } from "../stored-local.ts";
import { configOf, playStories, RUNNING } from "./stories.ts";

/** Plays the stories in a real `epm local`, and keeps in `out` what a kill at their end would leave. */
export async function writeLocal(host, out) {
  // Its path gets into records and manifests, and TMPDIR may name the user.
  const folder = mkdtempSync("/tmp/epm-release-");
  const [data, config] = [join(folder, "data"), join(folder, "epm.yml")];
  await prepare(data);
  writeFileSync(config, dump(configOf(host, folder), { lineWidth: -1 }));
  const local = await startLocal({ data, config, engineWorkflow: host === "actions" });
  try {
    await playStories(local, host);
    mkdirSync(join(out, "data"), { recursive: true });
    writeFileSync(join(out, "data/github.jsonl"), readFileSync(join(data, "github.jsonl")));
    writeJson(join(out, "written.json"), { host, at: Date.now(), folder });
    copyPods(data, join(out, "data"));
    // The rest of the work folder is checkouts and logs, which no later job reads.
    const outputs = `data/work/${local.world.fullName}/issue-${RUNNING}/outputs`;
    for (const path of ["epm.yml", "store", outputs])
      cpSync(join(folder, path), join(out, path), { recursive: true });
    hidePackages(join(out, "store"));
    writeFileSync(
      join(out, "example.fast-export"),
      `${await git(local.repoFolder, "fast-export", "--all")}\n`,
    );
  } finally {
    await local.stop();
    // A supervisor outlives its run, and `rmSync` would not look again for what it has written since.
    await rm(folder, { recursive: true, force: true, maxRetries: 20 });
  }
  // Opening it drops the rows that later ones replaced, as every start does.
  new Journal(join(out, "data/github.jsonl"));
  const stored = await StoredLocal.copyOf(out);
  try {
    await stored.startAsWritten();
    writeJson(join(out, "reads-as.json"), await stored.read());
  } finally {
    await stored.remove();
  }
}

/** A repository of one file, and tokens that are plainly none. */
async function prepare(data) {
  const repository = join(data, "example");
  mkdirSync(repository, { recursive: true });
  writeFileSync(join(repository, "README.md"), "# Experiments\n");
  await git(repository, "init", "--quiet", "-b", "main");
  await git(repository, "add", ".");
  await git(repository, "commit", "--quiet", "-m", "Start");
  const settings = new Journal(join(data, "github.jsonl")).table("settings");
  for (const login of Object.keys(PEOPLE)) settings.put(`token:${login}`, `example-${login}`);
  settings.put("dashboard-key", "example-key");
}

/** Without each pod's key, and the variables that hold its runner's secret. */
function copyPods(from, to) {
  const file = "pods/pods.json";
  if (!existsSync(join(from, file))) return;
  const pods = JSON.parse(readFileSync(join(from, file), "utf8"));
  mkdirSync(join(to, "pods"));
  writeJson(
    join(to, file),
    pods.map((pod) => ({ ...pod, key: `example-${pod.id}`, env: {} })),
  );
}

/** A cell's provenance lists what this machine's Python has installed. */
function hidePackages(store) {
  for (const path of readdirSync(store, { recursive: true }).filter((one) =>
    one.endsWith(".provenance.json"),
  )) {
    const provenance = JSON.parse(readFileSync(join(store, path), "utf8"));
    writeJson(join(store, path), { ...provenance, packages: { example: "1.0" } });
  }
}

export function writeJson(file, value) {
  writeFileSync(file, `${JSON.stringify(value, null, 1)}\n`);
}
