import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { JOB_LOGIN } from "../../src/local/github/rows.ts";

/** Runs one phase of the built action as a runner would, and returns its outputs. */
export async function runAction(lab, phase, inputs, env = {}) {
  const outputFile = join(mkdtempSync(join(lab.folder, "action-")), "output");
  writeFileSync(outputFile, "");
  const given = {
    phase,
    ...(phase !== "run" && { token: lab.local.credentials.issue(JOB_LOGIN, 3_600_000) }),
    ...inputs,
  };
  const { exitCode, stdout } = await execa("node", ["action/bundle/main.mjs"], {
    reject: false,
    env: {
      ...Object.fromEntries(
        Object.entries(given).map(([name, value]) => [`INPUT_${name.toUpperCase()}`, value]),
      ),
      GITHUB_API_URL: lab.world.origin,
      GITHUB_SERVER_URL: lab.world.origin,
      GITHUB_REPOSITORY: lab.world.fullName,
      GITHUB_RUN_ID: "1",
      GITHUB_RUN_ATTEMPT: "1",
      GITHUB_OUTPUT: outputFile,
      EPM_WORK_DIR: join(lab.folder, "work"),
      EPM_PRETEND_GPU: "1",
      ...env,
    },
  });
  await lab.local.idle();
  const outputs = [...readFileSync(outputFile, "utf8").matchAll(/^(\w+)<<.+\n(.*)$/gm)].map(
    ([, name, value]) => [name, value],
  );
  return { exitCode, stdout, ...Object.fromEntries(outputs) };
}
