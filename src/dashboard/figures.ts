import { extname } from "node:path";

export const LARGEST_FILE = 10_000_000;

const IMAGE_TYPES: Readonly<Record<string, string>> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".gif": "image/gif",
  ".webp": "image/webp",
  ".svg": "image/svg+xml",
};

/** A file in one commit of the repository. */
export interface PinnedFile {
  readonly commit: string;
  readonly path: string;
}

export function isPinned({ commit, path }: PinnedFile): boolean {
  const isPlain = path.split("/").every((segment) => !/^\.{0,2}$|\p{Cc}/u.test(segment));
  return /^[0-9a-f]{7,64}$/.test(commit) && isPlain;
}

export function imageTypeOf(path: string): string | null {
  return IMAGE_TYPES[extname(path).toLowerCase()] ?? null;
}

/**
 * An SVG that is opened by itself runs its scripts, and a static host sends no header against that.
 * Inside another image it runs none and loads nothing, so it is wrapped in one of its own size.
 */
export function harmless(path: string, bytes: Buffer): Buffer {
  if (extname(path).toLowerCase() !== ".svg") return bytes;
  const root = /<svg\b[^>]{0,2000}/.exec(bytes.toString("utf8", 0, 8_000))?.[0] ?? "";
  const box = /\sviewBox=["']\s*\S+?[\s,]+\S+?[\s,]+([\d.]+)[\s,]+([\d.]+)/.exec(root);
  const stated = ["width", "height"].map((name) => {
    const [, amount, unit] = new RegExp(`\\s${name}=["']([\\d.]+)(pt|px)?["']`).exec(root) ?? [];
    return Number(amount) * (unit === "pt" ? 4 / 3 : 1);
  });
  const sizes = [stated, [Number(box?.[1]), Number(box?.[2])]];
  const [width, height] = sizes.find((pair) => pair.every((size) => size > 0)) ?? [640, 480];
  const size = `width="${width}" height="${height}"`;
  const image = `<image ${size} href="data:image/svg+xml;base64,${bytes.toString("base64")}"/>`;
  return Buffer.from(
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} viewBox="0 0 ${width} ${height}">${image}</svg>`,
  );
}
