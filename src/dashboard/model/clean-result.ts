import type { Issue } from "../../pipeline/history/timeline.ts";
import { sourceOf } from "../../protocol/comments/references.ts";
import { CLEAN_RESULT_LABELS } from "../../protocol/names.ts";

export const CONFIDENCES = ["HIGH", "MODERATE", "LOW"] as const;
/** An issue that carries two of the labels counts as the first. */
const STANDINGS = ["superseded", "draft", "published"] as const;

export interface CleanResult {
  readonly standing: (typeof STANDINGS)[number];
  /** The title, without its confidence. */
  readonly claim: string;
  readonly confidence: (typeof CONFIDENCES)[number] | null;
  readonly source: number | null;
}

export function publicationOf(labels: readonly string[]): CleanResult["standing"] | null {
  const names = labels.map((label) => label.toLowerCase());
  return STANDINGS.find((standing) => names.includes(CLEAN_RESULT_LABELS[standing])) ?? null;
}

export function cleanResultOf({ title, body, labels }: Issue): CleanResult | null {
  const standing = publicationOf(labels);
  if (!standing) return null;
  const stated = /\((\w+) confidence\)$/i.exec(title.trim());
  const confidence = CONFIDENCES.find((level) => level === stated?.[1]?.toUpperCase()) ?? null;
  const claim = confidence ? title.trim().slice(0, stated?.index).trim() : title;
  return { standing, claim, confidence, source: sourceOf(body) };
}
