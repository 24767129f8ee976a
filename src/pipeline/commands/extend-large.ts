import type { CommandRule } from "../requests/command-rule.ts";
import { awaitedExtension, extend } from "./extend.ts";

export const extendLarge: CommandRule = {
  ...extend,
  usage: "extend-large H",
  when: "the same",
  effect: "The same, where that makes the plan large.",
  awaited: (wait) => awaitedExtension(wait, "extend-large"),
  forms: () => [{ words: "extend-large", takes: "H" }],
  hint: () => "`extend-large H`, where H is the GPU-hours to add, as in `extend-large 20`",
};
