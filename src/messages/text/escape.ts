import { shorten } from "../../protocol/text/problems.ts";

// Everything that a user, a script or a log wrote passes through one of these before it is posted.

export const BREAK = "\u200B";

function oneLine(value: string, limit: number): string {
  return shorten(value.slice(0, limit * 2).replace(/[\p{Cc}\s]+/gu, " "), limit);
}

/** Inline text that cannot become markup, a tag, a mention, or (having no line of its own) a command. */
export function text(value: string, limit = 300): string {
  return oneLine(value, limit)
    .replace(/[\\`*_[\]<>|~$&]/g, "\\$&")
    .replaceAll("@", `@${BREAK}`);
}

export function code(value: string, limit = 200): string {
  const content = defuseTags(oneLine(value, limit).trim()) || " ";
  const ticks = "`".repeat(longestBacktickRun(content) + 1);
  return ticks.length > 1 ? `${ticks} ${content} ${ticks}` : `\`${content}\``;
}

/** A sentence of ours that may quote a user: its code spans stay code, and the rest is text. */
export function sentence(value: string): string {
  return value
    .split(/(`[^`]+`)/)
    .map((part, index) => (index % 2 === 1 ? code(part.slice(1, -1)) : text(part, 600)))
    .join("");
}

/** Shows `content` exactly, in a fence that nothing in it can close. */
export function fence(content: string, info = ""): string {
  const ticks = "`".repeat(Math.max(3, longestBacktickRun(content) + 1));
  return `${ticks}${info}\n${content}\n${ticks}`;
}

/** A fence already makes a tag text for epm. Logs are defused too, for readers that only search for one. */
export function logFence(log: string): string {
  return fence(defuseTags(log.replace(/`{20,}/g, "```").replace(/[^\P{Cc}\n\t]/gu, "")), "text");
}

function defuseTags(value: string): string {
  return value.replaceAll("<!--", `<!${BREAK}--`);
}

function longestBacktickRun(value: string): number {
  return [...value.matchAll(/`+/g)].reduce((longest, [run]) => Math.max(longest, run.length), 0);
}
