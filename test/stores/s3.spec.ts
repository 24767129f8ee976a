import { once } from "node:events";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { expect, onTestFinished, vi } from "vitest";
import { epm } from "../support/cli.ts";
import { test } from "../support/lab.ts";
import { statuses } from "../support/renting.ts";
import { WRITE_RESULT } from "../support/texts.ts";

const PYTHON = resolve(".ci/tools/stores/bin/python");

/** Starts SeaweedFS, and gives the variables that lead to it and to nothing else. */
async function serveBucket() {
  const server = execa(PYTHON, ["-m", "store_tests.s3_servers"], { cwd: "action/python" });
  onTestFinished(async () => {
    server.stdin.end();
    await server;
  });
  const [line] = await Promise.race([once(createInterface(server.stdout), "line"), server]);
  const env = { ...JSON.parse(line), EPM_PYTHON: PYTHON };
  for (const name of Object.keys(process.env)) if (name.startsWith("AWS_")) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  return env;
}

test("a rented machine delivers to a bucket, where the commands and a later issue find its files", {
  timeout: 600_000,
}, async ({ lab }) => {
  const env = await serveBucket();
  const run = (...args) => epm(lab, [...args, "--json"], { env });
  lab.configure({
    runners: { cloud: { rent: { provider: "runpod" } }, box: { labels: ["gpu"] } },
    stores: { bucket: { s3: "s3://lab-files/epm/" } },
  });
  const train = `echo >> ${lab.path("trained")}; echo "key: $AWS_SECRET_ACCESS_KEY."; seq 1500000 > "$EPM_OUTPUT_DIR/weights"; ${WRITE_RESULT}`;
  const spec = { needs: ["s3://lab-files/ready"], steps: { train }, delivers: ["results.json", "weights"] };

  const first = await lab.run(spec);
  expect(first.markers("failure").map(({ body }) => body)).toEqual([]);
  expect([first.status, statuses(lab)]).toEqual(["awaiting-promotion", ["TERMINATED"]]);
  expect((await run("logs", "1")).json.logs[0].text).toBe("key: .\n");
  expect((await run("doctor", "--stores")).json.checks).toContainEqual(
    expect.objectContaining({ result: "ok", message: expect.stringContaining("S3 bucket lab-files/epm,") }),
  );

  const second = await lab.run({ ...spec, runner: "box", reuse: [1] });
  expect([second.status, readFileSync(lab.path("trained"), "utf8")]).toEqual(["awaiting-promotion", "\n"]);
  const verified = await run("verify", `${lab.world.fullName}#${second.number}`, "--config", lab.configFile);
  expect(verified.json ?? verified.text).toMatchObject({ verdict: "PASS", files: 2 });
  const got = await run("get", String(second.number), "weights", "--out", lab.path("got"));
  expect(got.json ?? got.text).toMatchObject({ verified: true, files: [{ path: "weights" }] });
  expect(readFileSync(got.json.files[0].file, "utf8").split("\n")).toHaveLength(1_500_001);
});
