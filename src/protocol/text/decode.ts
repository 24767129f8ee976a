import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** A file's text. It is UTF-8 unless a BOM says otherwise, as after PowerShell's `>`, which writes UTF-16. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, "utf-8");
}
