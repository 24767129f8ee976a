import { layOut } from "../text/markdown.ts";
import { shorten } from "../text/problems.ts";
import { withoutInvisible } from "../text/visible-text.ts";

export const SEVERITIES = ["blocker", "major", "minor"] as const;
export const RULINGS = ["upheld", "downgraded", "dismissed"] as const;

export interface ReviewFinding {
  /** The same problem keeps its id from round to round. */
  readonly id: string;
  readonly severity: (typeof SEVERITIES)[number];
  readonly place: string;
  readonly title: string;
}

export interface Ruling {
  readonly id: string;
  readonly ruling: (typeof RULINGS)[number];
}

export const MOST_FINDINGS = 30;

const FINDING = /^[-*] \*\*(blocker|major|minor)\*\* `([^`]{1,80})` at `([^`]{1,200})`: (\S.*)/i;
const RULING = /^[-*] \*\*(upheld|downgraded|dismissed)\*\* `([^`]{1,80})`/i;

function slug(text: string): string {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return [...words.join("-")].slice(0, 48).join("").replace(/-$/, "");
}

/** An id like `F1` would name different problems in different reviews, so the title stands in for it. */
export function findingId(given: string, title: string): string {
  const id = slug(given);
  return /^(?:\p{L}{0,7}-?\d+)?$/u.test(id) ? slug(title) || id || "finding" : id;
}

function matchesIn(review: string, pattern: RegExp): string[][] {
  if (!review.includes("** `")) return [];
  return layOut(review)
    .lines.filter(({ kind }) => kind === "list")
    .flatMap(({ text }) => {
      const match = pattern.exec(withoutInvisible(text.slice(0, 1_000)));
      return match ? [match.slice(1)] : [];
    });
}

/** Reads the lines of a review that look like: - **major** `id` at `place`: title */
export function readFindings(review: string): ReviewFinding[] {
  const findings = matchesIn(review, FINDING).map(([severity = "", id = "", place = "", title = ""]) => ({
    id: findingId(id, title),
    severity: severity.toLowerCase() as ReviewFinding["severity"],
    place,
    title: shorten(title, 200),
  }));
  return findings.slice(0, MOST_FINDINGS);
}

/** Reads a reconciler's lines that look like: - **upheld** `id`: reason */
export function readRulings(review: string): Ruling[] {
  return matchesIn(review, RULING).map(([ruling = "", id = ""]) => ({
    id: slug(id),
    ruling: ruling.toLowerCase() as Ruling["ruling"],
  }));
}

export interface RoundFindings {
  readonly raised: readonly ReviewFinding[];
  readonly rulings: readonly Ruling[];
}

export interface FindingHistory extends ReviewFinding {
  /** The rounds that raised it, counted from 1. */
  readonly rounds: readonly number[];
  readonly standing: "returning" | "open" | "fixed" | "dismissed";
}

/** Follows each id through the rounds. A finding is fixed if the last round no longer raised it. */
export function followFindings(rounds: readonly RoundFindings[]): FindingHistory[] {
  const histories = new Map<string, FindingHistory>();
  for (const [index, { raised, rulings }] of rounds.entries()) {
    // Where two reviewers raise one id, the graver one comes last and stands.
    const gravestLast = raised.toSorted(
      (a, b) => SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity),
    );
    for (const finding of gravestLast) {
      const ruling = rulings.find(({ id }) => id === finding.id)?.ruling;
      const seenIn = [...new Set([...(histories.get(finding.id)?.rounds ?? []), index + 1])];
      const ifUnresolved = seenIn.length > 1 ? "returning" : "open";
      histories.set(finding.id, {
        ...finding,
        severity: ruling === "downgraded" ? "minor" : finding.severity,
        rounds: seenIn,
        standing: ruling === "dismissed" ? "dismissed" : index === rounds.length - 1 ? ifUnresolved : "fixed",
      });
    }
  }
  const order = ["returning", "open", "fixed", "dismissed"];
  return [...histories.values()].sort(
    (a, b) =>
      order.indexOf(a.standing) - order.indexOf(b.standing) ||
      SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity),
  );
}
