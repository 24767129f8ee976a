import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { hashOf, RECEIPT_PATH } from "../../src/install/shipped-files.ts";
import { epm } from "../support/cli.ts";
import { test } from "../support/lab.ts";

const RUN = ".github/workflows/epm-run.yml";
const FORM = ".github/ISSUE_TEMPLATE/epm-code-change.yml";
const ENGINE = ".github/workflows/epm-engine.yml";

function files(lab) {
  const at = (path) => join(lab.local.repoFolder, path);
  const read = (path) => readFileSync(at(path), "utf8");
  const edit = (path, change) => writeFileSync(at(path), change(read(path)));
  /** Makes it look as if an older epm had installed this text. */
  const age = (path, text) => {
    writeFileSync(at(path), text);
    const receipt = JSON.parse(read(RECEIPT_PATH));
    receipt.files[path] = hashOf(text);
    if (receipt.originals[path]) receipt.originals[path] = text;
    writeFileSync(at(RECEIPT_PATH), JSON.stringify(receipt));
  };
  return { at, read, edit, age };
}

const actionsOf = ({ json }) =>
  Object.fromEntries(
    json.files.filter(({ path }) => path !== RECEIPT_PATH).map(({ path, action }) => [path, action]),
  );

test("init shows its changes, makes them, and then has none", async ({ onDisk }) => {
  const { at, edit } = files(onDisk);
  const shown = await epm(onDisk, ["init", "--dry-run"]);
  expect(shown.text).toMatch(/create +\.github\/epm\.yml[\s\S]*create +\d+ labels/);
  expect([existsSync(at(".github")), onDisk.world.labelNames()]).toEqual([false, []]);

  expect((await epm(onDisk, ["init"])).exitCode).toBe(0);
  expect(onDisk.world.labelNames()).toEqual(
    expect.arrayContaining(["type:experiment", "status:blocked", "prio:high", "keep-running", "pod:stopped"]),
  );
  for (const name of ["pod", "reaper"])
    expect(existsSync(at(`.github/workflows/epm-${name}.yml`))).toBe(true);
  expect(existsSync(at(".github/actions/epm/python/tests"))).toBe(false);
  edit(RUN, (text) => text.replaceAll("\n", "\r\n"));
  expect((await epm(onDisk, ["init", "--json"])).json).toMatchObject({ files: [], labels: [], warnings: [] });
  expect((await epm(onDisk, ["validate"])).exitCode).toBe(0);
});

test("an upgrade updates, merges and removes, and never loses an edit", async ({ onDisk }) => {
  const { at, read, edit, age } = files(onDisk);
  await epm(onDisk, ["init"]);
  const [agent, bundle, gone] = [
    ".github/workflows/epm-agent.yml",
    ".github/actions/epm/bundle/main.mjs",
    ".github/actions/epm/old.py",
  ];
  const shipped = { [RUN]: read(RUN), [agent]: read(agent) };
  age(bundle, "old");
  age(gone, "old");
  age(RUN, read(RUN).replace("name: epm run", "name: epm old"));
  edit(RUN, (text) => `${text}# mine\n`);
  age(agent, read(agent).replace("name: epm agent", "name: epm old"));
  edit(agent, (text) => text.replace("name: epm old", "name: mine"));
  edit(".github/epm.yml", () => "host: app # mine\n");
  rmSync(at(FORM));

  const upgrade = await epm(onDisk, ["init", "--json"]);
  expect(actionsOf(upgrade)).toEqual({
    [RUN]: "merge",
    [agent]: "conflict",
    [bundle]: "update",
    [gone]: "remove",
    [ENGINE]: "remove",
    ".github/workflows/epm-schedule.yml": "remove",
    ".github/workflows/epm-timer.yml": "remove",
    [FORM]: "keep",
  });
  expect([upgrade.exitCode, read(RUN), read(`${agent}.new`)]).toEqual([
    1,
    `${shipped[RUN]}# mine\n`,
    shipped[agent],
  ]);
  expect([read(agent).includes("name: mine"), read(".github/epm.yml")]).toEqual([true, "host: app # mine\n"]);
  expect((await epm(onDisk, ["init"])).exitCode).toBe(1);
  expect(actionsOf(await epm(onDisk, ["init", "--json", "--force"]))).toEqual({
    [RUN]: "update",
    [agent]: "update",
    [FORM]: "create",
  });
});

test("init without a token writes the files, and says what is left and what git would ignore", async ({
  onDisk,
}) => {
  await onDisk.push("main", { ".gitignore": "bundle/\n" });
  const { exitCode, text } = await epm(onDisk, ["init"], { env: { GH_TOKEN: "" } });
  expect([exitCode, existsSync(files(onDisk).at(ENGINE))]).toEqual([0, true]);
  expect(text).toMatch(/labels were not created. There is no token[\s\S]*Git ignores .*bundle/);
});

test("doctor names each problem with its fix, and is content once they are fixed", async ({ onDisk }) => {
  const problems = async (...flags) => {
    const { json, exitCode } = await epm(onDisk, ["doctor", "--json", ...flags], { as: "maintainer" });
    const found = json.checks.filter(({ result }) => result === "problem");
    expect([exitCode, found.every(({ fix }) => fix)]).toEqual([Number(found.length > 0), true]);
    return [...new Set(found.map(({ check }) => check))];
  };
  expect(await problems()).toEqual(["labels", "workflows", "bundle"]);
  await epm(onDisk, ["init"]);
  await onDisk.push("main");
  expect(await problems("--stores")).toEqual([]);

  files(onDisk).age(".github/actions/epm/bundle/main.mjs", "old");
  await onDisk.push("main");
  onDisk.configure({ stores: { disk: { directory: join(onDisk.configFile, "under-a-file") } } });
  const offline = {
    name: "box",
    status: "offline",
    labels: ["self-hosted", "GPU", "h100"].map((name) => ({ name })),
  };
  const answers = { runners: { total_count: 1, runners: [offline] }, permissions: { enabled: false } };
  onDisk.local.api.intercept = async (call, next) => {
    const answer = call.req.path.startsWith("/repos/") && answers[call.req.path.split("/").at(-1)];
    return answer ? call.json(answer) : next();
  };
  expect(await problems("--stores")).toEqual(["bundle", "permissions", "runners", "stores"]);
});

test("doctor names the secrets that can never be passed on", async ({ onDisk }) => {
  onDisk.configure({
    runners: { box: { labels: ["gpu"], secrets: ["PRIVATE_KEY", "GIT_TOKEN"] } },
    agents: { mine: { command: "./ask", secrets: ["GIT_TOKEN"] } },
  });
  const { checks } = (await epm(onDisk, ["doctor", "--json"])).json;
  const problems = checks.filter(({ check, result }) => check === "config" && result === "problem");
  expect(problems.map(({ message, fix }) => `${message} ${fix}`)).toEqual([
    expect.stringMatching(/pool box.*`PRIVATE_KEY`.*never passed on.*Rename it/),
    expect.stringMatching(/agent mine.*`GIT_TOKEN`.*never passed on.*Rename it/),
  ]);
});

test("doctor says what a rented pool lacks", async ({ onDisk }) => {
  await epm(onDisk, ["init"]);
  await onDisk.push("main");
  onDisk.configure({
    runners: { cloud: { rent: { provider: "runpod" }, secrets: ["JUDGE_KEY"] } },
    stores: { hub: { huggingface: "lab/outputs" } },
  });
  const findings = async () =>
    (await epm(onDisk, ["doctor", "--json"])).json.checks
      .filter(({ check }) => check === "runners")
      .map(({ result, message }) => `${result}: ${message}`);
  const unpassed = expect.stringMatching(/^problem.*JUDGE_KEY, which its workflow does not pass on/);
  expect(await findings()).toEqual([expect.stringMatching(/^unknown.*EPM_RUNNER_TOKEN/), unpassed]);

  const lists = { secrets: ["EPM_RUNNER_TOKEN"], "organization-secrets": ["HF_TOKEN"] };
  onDisk.local.api.intercept = async (call, next) => {
    const secrets = lists[call.req.path.split("/").at(-1)]?.map((name) => ({ name }));
    return secrets ? call.json({ total_count: secrets.length, secrets }) : next();
  };
  expect(await findings()).toEqual([
    expect.stringMatching(/^problem.*: RUNPOD_API_KEY, JUDGE_KEY.$/),
    unpassed,
  ]);

  lists.secrets.push("RUNPOD_API_KEY", "LAB_KEY");
  files(onDisk).edit(".github/workflows/epm-pod.yml", (text) =>
    text.replace("\nenv:\n", `\nenv:\n  JUDGE_KEY: \${{ secrets.LAB_KEY }}\n`),
  );
  await onDisk.push("main");
  expect(await findings()).toEqual([expect.stringMatching(/^ok/)]);
});

test("what only an admin can see is unknown to a writer, and not a problem", async ({ onDisk }) => {
  const { json } = await epm(onDisk, ["doctor", "--json"]);
  expect(json.checks.filter(({ result }) => result === "unknown").map(({ check }) => check)).toEqual([
    "permissions",
    "runners",
    "stores",
  ]);
});

test("init changes nothing while the config is invalid", async ({ onDisk }) => {
  await onDisk.push("main", { ".github/epm.yml": "Host: actions\n" });
  const { exitCode, text } = await epm(onDisk, ["init"]);
  expect([exitCode, text, existsSync(files(onDisk).at(RUN))]).toEqual([
    1,
    expect.stringContaining("Did you mean `host`?"),
    false,
  ]);
});
