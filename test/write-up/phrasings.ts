// `x` is the number under test, about cell `a`. Cell `b` differs from `a` in its first name only.
// A phrasing's `of` says which quantity `x` is: the cell's value, its gap or ratio to `b`, or a mean.
export const TUNED = [
  { say: ({ a, m, x }) => `${a.join(" on ")} reaches ${x} ${m}.` },
  { say: ({ a, m, x }) => `The ${m} of ${a.join(" with ")} was **${x}** (n=200, 3 seeds).` },
  { say: ({ a, b, m, x, y }) => `- ${m}: ${a.join("/")} ${x}, ${b.join("/")} ${y}.` },
  { say: ({ a, b, m, x, y, rest }) => `On ${rest}, ${b[0]} has ${m} ${y} while ${a[0]} has ${x}.` },
  { say: ({ a, b, m, x, y, rest }) => `For ${rest}, ${m} moves from ${y} (${b[0]}) to ${x} (${a[0]}).` },
  {
    say: ({ a, m, x }) => `With lr 3e-4 and 500 steps on Qwen2.5-7B, \`${a.join("` `")}\` gives ${m} = ${x}.`,
  },
  { say: ({ a, m, x }) => `We reran ${a.join(", ")} on 2026-03-04 (see #12). Its ${m} is ${x}.` },
  { say: ({ a, m, x, rest }) => `#### ${rest}\n\n${a[0]} ends at ${x} ${m}, against a 50% threshold.` },
  {
    say: ({ a, b, m, x, y }) =>
      `| Cell | ${m} |\n|---|---:|\n| ${b.join(" ")} | ${y} |\n| ${a.join(" ")} | ${x} |`,
  },
  {
    say: ({ a, b, m, x, y, rest }) => `${m}:\n\n| | ${a[0]} | ${b[0]} |\n|-|-|-|\n| ${rest} | ${x} | ${y} |`,
  },
  {
    say: ({ a, b, m, x, y, rest }) =>
      `${a[0]} and ${b[0]} get ${m} of ${x} and ${y} on ${rest}, respectively.`,
  },
  { of: "gap", say: ({ a, b, m, x, rest }) => `On ${rest}, ${a[0]} and ${b[0]} differ in ${m} by ${x}.` },
  { of: "ratio", say: ({ a, b, m, x, rest }) => `On ${rest}, the ${m} of ${a[0]} is ${x} that of ${b[0]}.` },
  { of: "mean", say: ({ a, m, x }) => `Mean ${m} for ${a[0]} is ${x}.` },

  { say: ({ a, m, x, rest }) => `Looking only at ${rest}, we see ${x} ${m} from ${a[0]}.` },
  { say: ({ a, m, x, rest }) => `At ${x}, the ${m} of ${a[0]} on ${rest} surprised us.` },
  { say: ({ a, b, m, x, rest }) => `Unlike ${b[0]}, ${a[0]} settles at a ${m} of ${x} for ${rest}.` },
  { say: ({ a, b, m, x, y, rest }) => `${a[0]} (${x}) and ${b[0]} (${y}) are the ${m} extremes on ${rest}.` },
  { say: ({ a, b, m, x, y, rest }) => `Swapping ${b[0]} for ${a[0]} takes ${rest} ${m} from ${y} to ${x}.` },
  { say: ({ a, b, m, x, y, rest }) => `On ${rest}:\n\n1. ${b[0]} — ${m} ${y}\n2. ${a[0]} — ${m} ${x}` },
  { say: ({ a, m, x, rest }) => `Take ${a[0]} on ${rest}. There, ${m} comes to ${x}.` },
  {
    say: ({ a, m, x, rest }) => `After 2 epochs, ${a[0]}'s ${rest} ${m}\nhad levelled off (${x}; Figure 2).`,
  },
  {
    say: ({ a, m, x, rest }) =>
      `| Setting | Arm | Metric | Value |\n|-|-|-|-|\n| ${rest} | ${a[0]} | ${m} | ${x} |`,
  },
  { of: "gap", say: ({ a, b, m, x, rest }) => `A ${x} ${m} gap separates ${a[0]} from ${b[0]} on ${rest}.` },
  {
    of: "ratio",
    say: ({ a, b, m, x, rest }) => `Relative to ${b[0]}, ${a[0]} multiplies ${m} by ${x} (${rest}).`,
  },
  { of: "mean", say: ({ a, m, x }) => `Pooled over everything else, ${a[0]} averages ${x} ${m}.` },
];

// Written after the rules were fixed, and never used to change them.
export const HELD_OUT = [
  { say: ({ a, m, x, rest }) => `The ${a[0]} arm finished ${rest} with ${m} standing at ${x}.` },
  { say: ({ a, m, x, rest }) => `**${rest}, ${a[0]}:** ${x} ${m}, which we did not anticipate.` },
  { say: ({ a, b, m, x, y, rest }) => `Whereas ${b[0]} manages ${y} ${m} on ${rest}, ${a[0]} manages ${x}.` },
  {
    say: ({ a, b, m, x, y, rest }) =>
      `We measure ${m} on ${rest} as ${x} under ${a[0]} but ${y} under ${b[0]}.`,
  },
  { say: ({ a, b, m, x, y, rest }) => `${a[0]} vs ${b[0]} on ${rest}: ${x} vs ${y} (${m}).` },
  { say: ({ a, m, x, rest }) => `One cell stands out, ${a[0]} × ${rest}, whose ${m} is about ${x}.` },
  { say: ({ a, m, x, rest }) => `- ${a[0]}\n  - ${rest}: ${m} ${x}` },
  {
    say: ({ a, m, x, rest }) =>
      `Evaluated on ${rest} (1,000 prompts, temperature 0.7), ${a[0]} yields ${m} ${x}.`,
  },
  {
    say: ({ a, m, x, rest }) => `| Arm | ${rest} ${m} | Note |\n|:-|-:|-|\n| *${a[0]}* | **${x}** | rerun |`,
  },
  {
    of: "gap",
    say: ({ a, b, m, x, rest }) => `The difference in ${m} between ${a[0]} and ${b[0]} is ${x} on ${rest}.`,
  },
  { of: "ratio", say: ({ a, b, m, x, rest }) => `${rest} ${m} is ${x} as high for ${a[0]} as for ${b[0]}.` },
  {
    of: "mean",
    say: ({ a, m, x }) => `Across the whole sweep, the average ${m} under ${a[0]} came to ${x}.`,
  },
];
