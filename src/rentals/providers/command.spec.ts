import { randomBytes } from "node:crypto";
import { tmpdir } from "node:os";
import { expect, test, vi } from "vitest";
import { runToExit } from "../run-to-exit.ts";
import { CommandProvider } from "./command.ts";

const env = { PATH: process.env.PATH };

function providerOf(commands, log = []) {
  const shell = { folder: async () => tmpdir(), env, hide: (text) => text, say: (line) => log.push(line) };
  return new CommandProvider(commands, shell);
}

function listOf(machines) {
  return providerOf({ list: `echo '${JSON.stringify(machines)}'` }).list();
}

test("only epm's machines must be listed in its terms", async () => {
  const machines = [
    { name: "notebook", state: "booting" },
    { name: "epm-1", id: 7, state: "running" },
  ];
  expect(await listOf(machines)).toMatchObject([{ name: "epm-1", id: "7" }]);
  await expect(listOf([machines[0], { name: "epm-1", state: "booting" }])).rejects.toThrow("at 1.state");
  await expect(listOf([{ label: "epm-1", state: "running" }])).rejects.toThrow("at 0.name");
});

test("a command that prints its boot file shows no credential", async () => {
  const [log, credential] = [[], randomBytes(150).toString("base64")];
  const create = 'echo "sold out"; cat "$EPM_POD_BOOT"; exit 75';
  const order = { name: "epm-1", gpu: "H100", shape: {}, bootScript: `main_from("${credential}")` };
  expect(await providerOf({ create }, log).create(order)).toEqual({
    refused: "capacity",
    detail: 'The create command exited with 75: sold out\nmain_from("***")',
  });
  expect(log).toEqual(['The create command exited with 75.\nsold out\nmain_from("***")']);
});

test("a time limit ends what the command started too", async () => {
  const command = "sleep 600 & echo $!; wait";
  const { stdout, timedOut } = await runToExit(command, { cwd: tmpdir(), env, timeout: 2_000 });
  expect([timedOut, Number(stdout) > 1]).toEqual([true, true]);
  const stateOf = `cat /proc/${Number(stdout)}/stat || echo ") Z"`;
  await vi.waitFor(async () =>
    expect((await runToExit(stateOf, { cwd: tmpdir(), env, timeout: 60_000 })).stdout).toContain(") Z"),
  );
});
