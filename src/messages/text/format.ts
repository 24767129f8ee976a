import type { Problem } from "../../protocol/text/problems.ts";
import { code, sentence } from "./escape.ts";

export { within } from "../../protocol/text/within.ts";

/** Builds every link from the issue's own URL, so GitHub Enterprise Server needs no setting. */
export class Links {
  readonly repository: string;

  constructor(private readonly issueUrl: string) {
    this.repository = issueUrl.replace(/\/issues\/\d+$/, "");
  }

  get issue(): string {
    return this.issueUrl.slice(this.issueUrl.lastIndexOf("/") + 1);
  }

  comment(id: string | null, label: string): string {
    return id ? `[${label}](${this.issueUrl}#issuecomment-${id})` : label;
  }

  commit(sha: string): string {
    return `[\`${sha.slice(0, 7)}\`](${this.repository}/commit/${sha})`;
  }

  comparison(base: string, sha: string): string {
    return `[changes](${this.repository}/compare/${encodeURIComponent(base)}...${sha})`;
  }

  /** Works in a private repository too, for whoever can read it. */
  rawFile(sha: string, path: string): string {
    // A lone surrogate cannot be put in a URL.
    const segments = path
      .replace(/\p{Cs}/gu, "\uFFFD")
      .split("/")
      .map((segment) =>
        encodeURIComponent(segment).replace(/[()!*']/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`),
      );
    return `${this.repository}/blob/${sha}/${segments.join("/")}?raw=true`;
  }

  run(id: string): string {
    return `[run ${id}](${this.repository}/actions/runs/${id})`;
  }
}

export function paragraphs(...parts: readonly (string | null | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

export function sentences(...parts: readonly (string | null | false | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}

export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  // A pipe ends a cell even inside a code span, unless it is escaped.
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replace(/\\?\|/g, "\\|")).join(" | ")} |`;
  return [line(header), line(header.map(() => "---")), ...rows.map(line)].join("\n");
}

/** A row of the status card's table. Both parts are Markdown. */
export interface Fact {
  readonly name: string;
  readonly value: string;
  readonly isMachine?: true;
}

export function factTable(facts: readonly Fact[]): string {
  const rows = facts.map(({ name, value }) => [name, value]);
  return rows.length > 0 ? table(["", ""], rows) : "";
}

export function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

export function indent(text: string): string {
  return text.replace(/^(?=.)/gm, "  ");
}

export function details(summary: string, body: string): string {
  return `<details>\n<summary>${summary}</summary>\n\n${body}\n\n</details>`;
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en-US")} ${noun}${amount === 1 ? "" : "s"}`;
}

// `toLocaleString` builds a formatter on every call that has options, which takes longer than the rest of a card.
const TWO_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 2 });
const TWO_PLACES = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const CENTS = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });

export function hours(amount: number): string {
  return (amount < 1 ? TWO_DIGITS : TWO_PLACES).format(amount);
}

export function dollars(usd: number): string {
  // Escaped, since GitHub reads the text between two dollar signs as mathematics.
  return `\\$${CENTS.format(usd)}`;
}

/** Built when first needed, since that takes some milliseconds. Swedish writes dates the ISO way. */
let utcMinute: Intl.DateTimeFormat | undefined;

export function moment(at: number): string {
  utcMinute ??= new Intl.DateTimeFormat("sv-SE", { timeZone: "UTC", dateStyle: "short", timeStyle: "short" });
  return `${utcMinute.format(at)} UTC`;
}

export function duration(seconds: number): string {
  const minutes = Math.round(seconds / 60);
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return minutes < 90
    ? `${minutes} min`
    : `${Math.floor(minutes / 60).toLocaleString("en-US")} h ${minutes % 60} min`;
}

export function bytes(size: number): string {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(1, size)) / 3));
  return `${(size / 1000 ** power).toLocaleString("en-US", { maximumFractionDigits: 1 })} ${units[power]}`;
}

export function problemList(problems: readonly Problem[], place: string): string {
  return bullets(
    problems.map(
      ({ line, key, message, fix }) =>
        `**Line ${line} of ${place}**${key ? `, ${code(key)}` : ""}: ${sentence(message)} ${sentence(fix)}`,
    ),
  );
}

/** The first few in code font, and how many more there are. */
export function someNames(names: readonly string[], { most = 6, total = names.length } = {}): string {
  const listed = names.slice(0, most).map((name) => code(name, 120));
  const rest = total - listed.length;
  return listed.join(", ") + (rest > 0 ? ` and ${rest.toLocaleString("en-US")} more` : "");
}

/** As in "2 of 3 seeds". */
export function share(part: number, whole: number, noun: string): string {
  return `${part.toLocaleString("en-US")} of ${whole.toLocaleString("en-US")} ${noun}`;
}
