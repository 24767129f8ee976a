import { expect, test } from "vitest";
import { describeHardware } from "./hardware.ts";

test.each([
  [["H100", "A100", "H100"], "580.65.06", "The machine has 2 × H100, 1 × A100, driver 580.65.06."],
  [[], "570.86.15", expect.stringMatching(/has driver 570.86.15. CUDA 13.* needs 580/)],
  [["H100"], null, null],
])("%j with the driver %s", (models, driver, said) => {
  expect(describeHardware({ models, driver })).toEqual(said);
});
