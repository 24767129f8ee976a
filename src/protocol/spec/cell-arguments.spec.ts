import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { isSeed } from "../results/arms.ts";
import { ARGUMENT_ARRAYS, argumentArrays } from "./cell-arguments.ts";

test("bash gets each value whole, and runs none of it", () => {
  const values = ["a b", "it's", '"q"', "$(exit 1) `x` $HOME", "a=b,c", "-1", "*", "two\nlines\\", ""];
  const arrays = argumentArrays(Object.fromEntries(values.map((value, index) => [`+p.${index}`, value])));
  const printed = execFileSync("bash", ["-c", `${arrays}; printf '%s\\0' "\${EPM_FLAGS[@]}"`], {
    encoding: "utf8",
  });
  expect(printed.split("\0").slice(0, -1)).toEqual(values.map((value, index) => `--p.${index}=${value}`));
});

// hydra-core 1.3 reads each of these back as the value on the left.
test.each([
  ["1e-4", "1e-4"],
  ["true", "true"],
  ["org/model-7b", "org/model-7b"],
  ["[64, 64]", "[64, 64]"],
  ["[INST]", "'[INST]'"],
  ["a,b", "'a,b'"],
  ["range(1,3)", "'range(1,3)'"],
  ["it's a=b", "'it\\'s a=b'"],
  ["C:\\dir\\", "'C:\\dir\\\\'"],
  ["\\'", "'\\\\\\''"],
  [`\${oc.env:HOME}`, `'\\\${oc.env:HOME}'`],
  ["", "''"],
])("Hydra is given %j as %s", (value, written) =>
  expect(ARGUMENT_ARRAYS.EPM_OVERRIDES("+model.x", value)).toBe(`+model.x=${written}`),
);

test("seeds are known by Hydra's and Lightning's names", () => {
  const seeds = ["seed", "trainer.seed", "+seed", "seed_everything", "data_seed"];
  expect([...seeds, "seed.mode", "num_seeds", "linseed"].filter(isSeed)).toEqual(seeds);
});
