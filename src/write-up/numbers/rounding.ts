import type { Claim } from "./claims.ts";

const ROUGH_SHARE = 0.03;

/** Like `shows`, for a value that is known to be a share of 1. */
export function showsValue(claim: Claim, value: number, isFraction = false): boolean {
  const isPercent = claim.amount.unit === "%" || claim.amount.unit === "points";
  return isPercent && isFraction
    ? shows({ ...claim, amount: { ...claim.amount, unit: "" } }, value * 100, false, true)
    : shows(claim, value);
}

/** Whether `value`, as it is or as a percentage, rounds to what the claim shows. */
export function shows({ amount, rough }: Claim, value: number, eitherSign = false, asItIs = false): boolean {
  const shown = eitherSign ? Math.abs(amount.value) : amount.value;
  const real = eitherSign ? Math.abs(value) : value;
  // The extra is for binary fractions: 0.125 may be shown as 0.12 or as 0.13.
  const slack = Math.max(amount.slack * 1.000001, Math.abs(shown) * (rough ? ROUGH_SHARE : 1e-14));
  // 0.9 is 90%, and never "1%".
  const misread =
    amount.unit !== "" && amount.unit !== "times" && (amount.whole || shown === 0) && Math.abs(real) < 1;
  if (!misread && Math.abs(real - shown) <= slack) return true;
  if (asItIs) return false;
  const percent = amount.unit === "" ? Math.abs(real) <= 1 && Math.abs(shown) > 1 : amount.unit !== "times";
  return percent && Math.abs(real * 100 - shown) <= slack;
}
