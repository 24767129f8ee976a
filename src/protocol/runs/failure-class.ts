import type { Marker } from "../comments/markers.ts";
import { FAILURE_CLASSES, type FailureClass, oneOf } from "../names.ts";
import { isHeading, layOut, plainText } from "../text/markdown.ts";

const IN_HEADING = /\bfailure[ _-]class["']?\s?[:=]\s?["']?(\w+)/i;
const ON_ITS_LINE = new RegExp(`^(?:- )?["']?${IN_HEADING.source}`, "i");

export function readFailureClass(marker: Marker): FailureClass | null {
  const stated =
    marker.attributes.failure_class ??
    layOut(marker.body)
      .lines.filter((line) => line.kind === "own" || line.kind === "list")
      .map((line) => (isHeading(line) ? IN_HEADING : ON_ITS_LINE).exec(plainText(line.text))?.[1])
      .find((value) => value !== undefined);
  return oneOf(FAILURE_CLASSES, stated?.toLowerCase());
}
