import { type Line, layOut } from "../text/markdown.ts";
import { memoize } from "../text/memoize.ts";

export interface Marker {
  readonly kind: string;
  readonly version: string | null;
  readonly attributes: Readonly<Record<string, string>>;
  readonly body: string;
}

const OPENER = /^ {0,3}<!--\s{0,8}epm:([a-z0-9][a-z0-9-]{0,79}?)(\s[^>]{0,1000})?-->/i;
const CLOSER = /^ {0,3}<!--\s{0,8}\/epm:/i;
const ATTRIBUTE = /(?:^|\s)([a-z][\w-]*)=(?:"([^"]*)"|(\S+))/gi;

const markersOf = memoize((comment) => markersIn(layOut(comment).lines));

export function parseMarkers(comment: string): Marker[] {
  return /epm:/i.test(comment) ? [...markersOf(comment)] : [];
}

export function markersIn(lines: readonly Line[]): Marker[] {
  const found: { tag: RegExpExecArray; body: string[] }[] = [];
  let body: string[] | null = [];
  for (const line of lines) {
    const tag = line.kind === "own" ? OPENER.exec(line.text) : null;
    if (tag) {
      // Text above the first tag belongs to that marker.
      body = found.length === 0 && body ? body : [];
      body.push(line.text.slice(tag[0].length));
      found.push({ tag, body });
    } else if (line.kind === "own" && CLOSER.test(line.text)) {
      body = null;
    } else {
      body?.push(line.text);
    }
  }
  return found.map(({ tag, body }) => ({
    kind: (tag[1] ?? "").toLowerCase(),
    version: /^\s+v(\d[\w.]*)(?=\s|$)/i.exec(tag[2] ?? "")?.[1] ?? null,
    attributes: parseAttributes(tag[2] ?? ""),
    body: body.join("\n").trim(),
  }));
}

function parseAttributes(text: string): Record<string, string> {
  return Object.fromEntries(
    [...text.matchAll(ATTRIBUTE)].map(([, key = "", quoted, bare]) => [
      key.toLowerCase(),
      quoted ?? bare ?? "",
    ]),
  );
}

export interface MarkerDraft {
  readonly kind: string;
  readonly attributes?: Readonly<Record<string, string>>;
  readonly body: string;
}

/** Writes a marker with a version above every one of its kind in `earlier`. */
export function formatMarker(draft: MarkerDraft, earlier: readonly Marker[]): string {
  const highest = earlier
    .filter((marker) => marker.kind === draft.kind)
    .reduce((most, marker) => Math.max(most, Number(/^\d{1,9}/.exec(marker.version ?? "")?.[0] ?? 0)), 0);
  const attributes = Object.entries(draft.attributes ?? {})
    .map(([key, value]) => ` ${key}=${value.replace(/[^\w./-]/g, "_")}`)
    .join("");
  return `<!-- epm:${draft.kind} v${highest + 1}${attributes} -->\n${draft.body.trim()}\n\n<!-- /epm:${draft.kind} -->`;
}
