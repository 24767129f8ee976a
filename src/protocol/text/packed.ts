import { deflateRawSync, inflateRawSync } from "node:zlib";

/** JSON, deflated, in base64: small, and unable to be a tag, a mention or the end of an HTML comment. */
export function pack(value: unknown): string {
  return deflateRawSync(JSON.stringify(value)).toString("base64");
}

/** Undefined if the text is not what `pack` makes. */
export function unpack(text: string): unknown {
  try {
    return JSON.parse(inflateRawSync(Buffer.from(text, "base64"), { maxOutputLength: 2 ** 22 }).toString());
  } catch {
    return undefined;
  }
}
