import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { compare } from "../../src/protocol/statistics/compare.ts";

/** Over sweeps of normal noise in which the last arm is ahead by `effect`: how often any arm, and that one, is called better. */
export function noiseRates({
  arms,
  seeds,
  sweeps,
  effect = 0,
  paired = false,
  hasBaseline = true,
  examples = 0,
}) {
  const random = xoroshiro128plus(1_234_567);
  const uniform = () => uniformInt(random, 1, 2 ** 30) / 2 ** 30;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const question = {
    metric: "m",
    paired,
    ...(hasBaseline && { baseline: { arm: "0" } }),
    ...(examples && { unit: "id" }),
  };
  const counts = { any: 0, last: 0 };
  for (let sweep = 0; sweep < sweeps; sweep++) {
    const cells = Array.from({ length: arms * seeds }, (_, cell) => {
      const arm = Math.floor(cell / seeds);
      const draw = () => normal() + (arm === arms - 1 ? effect : 0);
      const each = examples && {
        examples: new Map(Array.from({ length: examples }, (_, id) => [String(id), draw()])),
      };
      return { parameters: { arm: String(arm), seed: String(cell % seeds) }, value: draw(), ...each };
    });
    const better = compare(cells, question).value.arms.filter(({ verdict }) => verdict === "better");
    counts.any += Number(better.length > 0);
    counts.last += Number(better.some(({ parameters }) => parameters.arm === String(arms - 1)));
  }
  return { any: counts.any / sweeps, last: counts.last / sweeps };
}
