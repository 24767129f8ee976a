import { layOut, plainText } from "./markdown.ts";
import type { Marker } from "./markers.ts";
import { FAILURE_CLASSES, type FailureClass, oneOf } from "./names.ts";

export function readFailureClass(marker: Marker): FailureClass | null {
  const stated =
    marker.attributes.failure_class ??
    layOut(marker.body)
      .lines.filter((line) => line.kind === "own" || line.kind === "list")
      .map((line) => /^(?:- )?failure[ _-]class\s?[:=]\s*(\w+)/i.exec(plainText(line.text))?.[1])
      .find((value) => value !== undefined);
  return oneOf(FAILURE_CLASSES, stated?.toLowerCase());
}
