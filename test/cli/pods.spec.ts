import { expect } from "vitest";
import { epm } from "../support/cli.ts";
import { test } from "../support/lab.ts";
import { rentPool, statuses } from "../support/renting.ts";

test("pods lists a stopped machine, and deletes it only when told to discard", async ({ lab }) => {
  const runPod = rentPool(lab);
  const issue = await lab.run({ delivers: ["absent.bin"] });
  const [{ name }] = runPod.pods;
  runPod.pods.push({ ...runPod.pods[0], id: "stray", name: name.replace("-1-", "-9-") });
  expect((await epm(lab, ["pods"])).text).toMatch(
    new RegExp(`^${name}  #1  stopped after .* \\$40.00 a month$`),
  );
  const { machines } = (await epm(lab, ["pods", "--json"], { env: lab.local.rentals.secrets })).json;
  expect(machines.map(({ issue, job }) => [issue, job])).toEqual([
    [1, issue.runs[0].inputs.job],
    [9, null],
  ]);

  expect(await epm(lab, ["pods", "release", "my-notebook"])).toMatchObject({ exitCode: 2 });
  expect(await epm(lab, ["pods", "release", name])).toMatchObject({
    exitCode: 1,
    text: expect.stringContaining("Add --discard"),
  });
  for (const machine of machines) await epm(lab, ["pods", "release", machine.name, "--discard"]);
  await issue.runsEnded();
  expect([statuses(lab), (await epm(lab, ["pods"])).text]).toEqual([
    ["TERMINATED", "TERMINATED"],
    "No machine is rented.",
  ]);
});
