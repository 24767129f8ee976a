import { expect, test, vi } from "vitest";
import { terminalText } from "./terminal-text.ts";

test.for([
  ["**Next:** [a run](http://h/1) of `a ** b`", "Next: a run of `a ** b`"],
  ["```sh\nrm **/*_x_\n\n<!-- a -->\n```", "    rm **/*_x_\n    \n    <!-- a -->"],
  ["| a | b |\n| --- | --- |\n| `x \\| y` | 1 |", "a        b\n`x | y`  1"],
  [
    "<details>\n<summary>More</summary>\n\n- one\n  1. two\n\n</details>\n\n<!-- epm-record 1 x -->",
    "More\n\n- one\n  1. two",
  ],
  ["run <script> now", "run <script> now"],
  ["a\x1b[2Jb&#27;[2Jc&#13;d", expect.not.stringMatching(/\p{Cc}/u)],
])("%j reads as %j", ([markdown, text]) => {
  vi.stubEnv("NO_COLOR", "1");
  expect(terminalText(markdown)).toEqual(text);
});
