import { paragraphs } from "../messages/text/format.ts";
import type { MarkerDraft } from "../protocol/comments/markers.ts";

export function verdictMarker(kind: string, title: string, verdict: string, body: string): MarkerDraft {
  return { kind, attributes: { verdict }, body: paragraphs(`## ${title}: ${verdict}`, body) };
}
