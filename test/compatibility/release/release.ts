import { existsSync } from "node:fs";
import { join } from "node:path";
import { program } from "commander";
import packageJson from "../../../package.json" with { type: "json" };
import { RELEASED } from "../releases.ts";

const { overwrite } = program
  .name("npm run release --")
  .description(`Has this version write what it stores, and its public surface, to ${RELEASED}/VERSION.`)
  .option("--overwrite", "replace the folder of a version that nobody has been given yet")
  .parse()
  .opts();

const target = join(RELEASED, packageJson.version);
if (existsSync(target) && !overwrite)
  program.error(
    `${target} exists, and a release never changes. Raise the version in package.json. If ${packageJson.version} is not out yet, run "npm run release -- --overwrite".`,
  );
await (await import("./write-release.ts")).writeRelease(target);
console.log(`Wrote ${target}. Run ".ci/run", and commit it.`);
