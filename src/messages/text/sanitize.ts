import { shorten } from "../../protocol/text/problems.ts";
import { joinStretches, stretchesOf, withoutInvisible } from "../../protocol/text/visible-text.ts";
import { BREAK } from "./escape.ts";

// An agent's answer is Markdown that people should be able to read, so it is defused and not escaped.

/** Ends just before the `#` of a line like `Supersedes: #12`, however it is emphasised. */
const REFERENCE_LINE = /^[^\p{L}\n]{0,20}[ps][a-z*`_\\ \u00A0]{5,60}:[^\p{L}\n#]{0,20}(?=#)/gimu;

function defuseAnywhere(text: string): string {
  return text
    .replaceAll("<!--", `<!${BREAK}--`)
    .replace(/(?<![a-z0-9])(?:@|&#0{0,8}64;|&#x0{0,8}40;|&commat;)/gi, `$&${BREAK}`)
    .replace(REFERENCE_LINE, `$&${BREAK}`);
}

function defuseProse(text: string, repositoryUrl: string): string {
  const isOurs = (rest: string): boolean => {
    const url = /^!\[[^[\]\\`\n]*\]\(([^\s()\\]+)\)/.exec(rest)?.[1] ?? "";
    return url.startsWith(`${repositoryUrl}/`) && !/\/(?:\.|%2e){2}/i.test(url);
  };
  return (
    defuseAnywhere(text)
      // Raw HTML can hide text, or leave a block open over whatever follows.
      .replace(/<(?=[a-z/?]|![^\u200B])/gi, `<${BREAK}`)
      // GitHub fetches an image at once, so one from elsewhere could carry data out in its address.
      .replace(/!\[/g, (sign, at: number, all: string) =>
        isOurs(all.slice(at, at + 2_000)) ? sign : `!${BREAK}[`,
      )
      .replace(/^([ \t*_]{0,12})\/(?=[a-z])/gim, "$1\\/")
      // These headings are fields of an issue form, which epm reads.
      .replace(/^### (?=\s{0,80}(?:supersedes|parent|run spec)\b)/gim, "#### ")
      .replace(/^( {0,3})(\[[^\]\n]{1,999}\]:)/gm, `$1${BREAK}$2`)
      .replace(/((?:```|~~~)\s{0,80}ya?ml)\s+epm\b/gi, "$1")
  );
}

/** Markdown in which nothing is a tag, a command, a mention, a run spec or a `Supersedes:` line. */
export function sanitize(markdown: string, repositoryUrl: string): string {
  // Defusing HTML can uncover a fence that it hid, so the fences are found afterwards as well.
  const pass = (text: string): string =>
    joinStretches(
      stretchesOf(text).map(({ text, fence }) =>
        fence
          ? { text, fence: { ...fence, info: /^[\w+-]{0,20}/.exec(fence.info)?.[0] ?? "" } }
          : { text: defuseProse(text.replaceAll(BREAK, ""), repositoryUrl), fence },
      ),
    );
  return defuseAnywhere(pass(pass(withoutInvisible(markdown))))
    .replace(/\u200B+/g, BREAK)
    .trim();
}

/** The same for a title or a table's cell, which must stay on its line. */
export function sanitizeLine(value: string, limit = 300): string {
  const line = shorten(withoutInvisible(value).replace(/\s+/g, " ").trim(), limit);
  const hasLoneTick = (line.match(/`/g)?.length ?? 0) % 2 === 1 || line.includes("``");
  return defuseProse(hasLoneTick ? line.replaceAll("`", "'") : line, "\n").replace(/~{3,}/g, "~");
}
