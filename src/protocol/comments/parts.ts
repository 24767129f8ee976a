import { layOut } from "../text/markdown.ts";
import { formatMarker, type Marker, type MarkerDraft } from "./markers.ts";

/** Leaves room under GitHub's 65,536 characters for the tags and a reopened fence. */
const PART_BYTES = 56_000;

export interface Part {
  readonly index: number;
  readonly total: number;
}

export function partOf(marker: Marker): Part | null {
  const [, index, total] = /^(\d{1,3})\/(\d{1,3})$/.exec(marker.attributes.part ?? "")?.map(Number) ?? [];
  return index && total && index <= total ? { index, total } : null;
}

interface Piece {
  text: string;
  bytes: number;
  /** It ends inside a line, which the next piece goes on with. */
  cut: boolean;
}

/** Writes a marker as one comment, or as several if its body has more than `limit` bytes. */
export function formatParts(draft: MarkerDraft, earlier: readonly Marker[], limit = PART_BYTES): string[] {
  if (Buffer.byteLength(draft.body) <= limit) return [formatMarker(draft, earlier)];
  const pieces = split(draft.body, limit);
  return pieces.map(({ text, cut }, index) => {
    const attributes = {
      ...draft.attributes,
      part: `${index + 1}/${pieces.length}`,
      ...(cut && { cut: "line" }),
    };
    return formatMarker({ ...draft, attributes, body: text }, earlier);
  });
}

function split(body: string, limit: number): Piece[] {
  const { lines, fences } = layOut(body);
  const fenceAt = new Map(
    fences.flatMap((fence) => contentLines(fence).map((line) => [line, fence] as const)),
  );
  let piece: Piece = { text: "", bytes: 0, cut: false };
  const pieces = [piece];
  for (const [number, { text }] of lines.entries()) {
    const fence = fenceAt.get(number);
    for (const [index, chunk] of chunks(text, limit).entries()) {
      const bytes = Buffer.byteLength(chunk) + 1;
      const opensFence = fenceAt.get(number + 1) !== undefined && !fence;
      const isFenceEdge = fenceAt.get(number - 1) !== fence && !opensFence && index === 0;
      if (index > 0 || (piece.bytes > 0 && piece.bytes + bytes > limit && !isFenceEdge)) {
        piece.cut = index > 0;
        if (fence) piece.text += `${fence.markup}\n`;
        // Outside a fence, the rest of a cut line must not begin one: it could look like a tag.
        const opening = fence ? `${fence.markup}${fence.info}\n` : index > 0 ? CONTINUED : "";
        piece = { text: opening, bytes: 0, cut: false };
        pieces.push(piece);
      }
      piece.text += `${chunk}\n`;
      piece.bytes += bytes;
    }
  }
  return pieces;
}

const CONTINUED = "…";

function contentLines({ firstLine, content }: { firstLine: number; content: string }): number[] {
  return Array.from({ length: content.split("\n").length - 1 }, (_, index) => firstLine - 1 + index);
}

function chunks(line: string, limit: number): string[] {
  if (Buffer.byteLength(line) <= limit) return [line];
  // A code point has at most four bytes.
  const size = Math.floor(limit / 4);
  const points = [...line];
  return Array.from({ length: Math.ceil(points.length / size) }, (_, index) =>
    points.slice(index * size, (index + 1) * size).join(""),
  );
}

/** The body of a marker from all its parts, in order. A fence that was closed and reopened is one fence again. */
export function joinParts(parts: readonly Marker[]): string {
  const joined: string[] = [];
  let before: { info: string | null; cut: boolean } | null = null;
  for (const { body, attributes } of parts) {
    const { lines, fences } = layOut(body);
    const texts = lines.map(({ text }) => text);
    const reopens = before?.info != null && fences[0]?.firstLine === 2 && fences[0].info === before.info;
    if (reopens) {
      joined.pop();
      texts.shift();
    }
    if (before?.cut)
      joined.push(`${joined.pop()}${texts.shift()?.slice(reopens ? 0 : CONTINUED.length) ?? ""}`);
    for (const text of texts) joined.push(text);
    const last = fences.at(-1);
    const endsWithFence = last && last.firstLine + contentLines(last).length === lines.length;
    before = { info: endsWithFence ? last.info : null, cut: attributes.cut === "line" };
  }
  return joined.join("\n");
}
