import { DEFAULT_BANNED_PHRASES } from "../../src/config/banned-phrases.ts";
import { checkResult } from "../../src/write-up/check.ts";

export const FIGURE = "![Plot](https://github.com/lab/repo/blob/0a1b2c3d4e5f/plot.png?raw=true)";

/** A write-up of the right shape, with `body` from line 11. */
export function draft(body = "") {
  return `# Adapters help (LOW confidence)
## TL;DR
### Background
Why.
### Methodology
How.
### Results
${FIGURE}
**Main takeaways:**

${body}

**Confidence: LOW** because it is one model.
### Next steps
## Source issues
## Setup
## Sample outputs
## Headline numbers
## Artifacts
`;
}

export const check = (text, results?) =>
  checkResult(text, results, { bannedPhrases: DEFAULT_BANNED_PHRASES });
export const codes = (text, results?) => check(text, results).findings.map(({ code }) => code);
