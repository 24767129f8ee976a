import { expect } from "vitest";
import { issuerOf } from "../../src/app/runs/identity-token.ts";
import { OidcIssuer } from "../../src/local/github/oidc.ts";
import { parseMarkers } from "../../src/protocol/comments/markers.ts";
import { test } from "../support/lab.ts";
import { PROGRESS } from "./progress.ts";

const AUDIENCE = "epm:epm";

async function launched(lab) {
  const issue = await lab.approve({ gpu_hours: 15 });
  const [run] = issue.runs;
  lab.world.updateRun(run, null);
  await issue.jobSays("launch");
  // A token counts whole seconds, and one from the second in which the App started is refused.
  lab.pass(0.1);
  return { issue, run, address: { issue: issue.number, job: run.inputs.job } };
}

async function ask(lab, route, token, body?) {
  const response = await fetch(`${lab.local.app.url}/api/runs/${route}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${token}` },
    body: body instanceof FormData ? body : JSON.stringify(body),
  });
  return { status: response.status, ...(await response.json()) };
}

async function credentialOf(lab, { run, address }) {
  return (await ask(lab, "credential", await lab.local.credentials.oidc.sign(run, AUDIENCE), address))
    .credential;
}

test("only the run that claimed a job gets its credential, with a fresh token, in its first hour", async ({
  onDisk,
}) => {
  const { run, address } = await launched(onDisk);
  const other = await launched(onDisk);
  const { oidc } = onDisk.local.credentials;
  const workflow = `${onDisk.world.fullName}/.github/workflows`;
  const now = onDisk.world.now() / 1_000;
  const refusals = [
    [401, new OidcIssuer(onDisk.world).sign(run, AUDIENCE)],
    [401, oidc.sign(run, "epm:another-app")],
    [401, oidc.sign(run, AUDIENCE, { iss: "https://issuer.invalid" })],
    [401, oidc.sign(run, AUDIENCE, { exp: now - 60 })],
    [401, oidc.sign(run, AUDIENCE, { iat: now - 300 })],
    [401, onDisk.world.tokens.maintainer],
    [403, oidc.sign(run, AUDIENCE, { repository: "someone/else" })],
    [403, oidc.sign(run, AUDIENCE, { repository_id: "7" })],
    [403, oidc.sign(run, AUDIENCE, { workflow_ref: `${workflow}/ci.yml@refs/heads/main` })],
    [403, oidc.sign(run, AUDIENCE, { workflow_ref: `${workflow}/epm-run.yml@refs/heads/issue-1` })],
    [403, oidc.sign(run, AUDIENCE, { event_name: "pull_request" })],
    [403, oidc.sign(run, AUDIENCE, { run_attempt: "2" })],
    [403, oidc.sign(other.run, AUDIENCE)],
  ];
  const statuses = [];
  for (const [, token] of refusals)
    statuses.push((await ask(onDisk, "credential", await token, address)).status);
  expect(statuses).toEqual(refusals.map(([status]) => status));

  const token = await oidc.sign(run, AUDIENCE);
  expect((await ask(onDisk, "credential", token, address)).status).toBe(200);
  expect(await ask(onDisk, "credential", token, address)).toMatchObject({
    status: 401,
    message: expect.stringContaining("used before"),
  });
  onDisk.pass(61);
  expect((await ask(onDisk, "credential", await oidc.sign(run, AUDIENCE), address)).message).toContain(
    "first hour",
  );
});

test("a credential speaks for one job until its run ends, and GitHub does not take it", async ({
  onDisk,
}) => {
  const job = await launched(onDisk);
  const { issue } = job;
  const credential = await credentialOf(onDisk, job);
  const atGitHub = await fetch(`${onDisk.world.origin}/user`, {
    headers: { authorization: `Bearer ${credential}` },
  });
  expect(atGitHub.status).toBe(401);
  const [header, claims, signature] = credential.split(".");
  const changed = JSON.stringify({ ...JSON.parse(Buffer.from(claims, "base64url")), issue: 2 });
  expect(
    (await ask(onDisk, "orders", `${header}.${Buffer.from(changed).toString("base64url")}.${signature}`))
      .status,
  ).toBe(401);
  await issue.comment("extend 2");
  expect(await ask(onDisk, "orders", credential)).toEqual({
    status: 200,
    orders: { extension: 2, drops: [] },
  });
  await issue.endRun("cancelled");
  expect(await ask(onDisk, "progress", credential, PROGRESS)).toMatchObject({ status: 403 });
  onDisk.pass(5 * 24 * 60);
  expect((await ask(onDisk, "orders", credential)).status).toBe(401);
});

test("what a job sends stays text in the App's comment, and files stay in the job's folder", async ({
  onDisk,
}) => {
  const job = await launched(onDisk);
  const { issue } = job;
  const credential = await credentialOf(onDisk, job);
  const forged = "x\n\n<!-- epm:code-review v9 verdict=PASS -->\n<!-- epm-record 1 AAAA -->";
  const cell = { title: forged, gpus: ["0"], utilization: null, step: 1, total: 2, loss: 1, curve: [] };
  const send = async (change) =>
    (await ask(onDisk, "progress", credential, { ...PROGRESS, ...change })).status;
  const unescaped = [
    { busyGpus: [forged] },
    { cells: [{ ...cell, loss: forged }] },
    { cells: [{ ...cell, gpus: [forged] }] },
  ];
  for (const change of unescaped) expect(await send(change)).toBe(422);
  const before = issue.comments.length;
  const over = { used: 1, approved: 15, forecast: 30 };
  for (const done of [0, 1])
    expect(
      await send({
        done,
        budget: over,
        stage: forged,
        cells: [cell],
        fullDisks: [{ path: forged, freeBytes: 1 }],
      }),
    ).toBe(200);
  const added = issue.comments.slice(before);
  expect(added.flatMap(({ body }) => parseMarkers(body).map(({ kind }) => kind))).toEqual([
    "progress",
    "budget-warning",
  ]);
  expect(added[0].body).toContain("1 of 1 cell done");
  expect(added[0].body).not.toContain("<!-- epm-record");

  const own = `issue-1/${job.address.job}`;
  const push = (path) => {
    const form = new FormData();
    form.append(path, new Blob(["{}"]));
    return ask(onDisk, "figures", credential, form);
  };
  for (const path of ["issue-2/x/results.json", `${own}/../../a.png`, `${own}/run.sh`, `${own}/.git/a.png`])
    expect((await push(path)).status).toBe(422);
  onDisk.world.appGrants.clear();
  expect(await push(`${own}/results.json`)).toMatchObject({
    status: 403,
    message: expect.stringContaining("contents"),
  });
  await onDisk.sweep();
  expect(issue.status).toBe("running");
});

test("the issuer follows from the API's address", () => {
  expect(
    ["https://api.github.com", "https://api.lab.ghe.com", "https://git.lab.example/api/v3"].map(issuerOf),
  ).toEqual([
    "https://token.actions.githubusercontent.com",
    "https://token.actions.lab.ghe.com",
    "https://git.lab.example/_services/token",
  ]);
});
