import { readFile } from "node:fs/promises";
import { packagePath } from "../install/package-root.ts";

export const ASSET_TYPES: Readonly<Record<string, string>> = {
  "app.js": "text/javascript; charset=utf-8",
  "results.js": "text/javascript; charset=utf-8",
  "style.css": "text/css; charset=utf-8",
  "icon.svg": "image/svg+xml",
};

export function readAsset(name: string): Promise<Buffer> {
  return readFile(packagePath(`dist/assets/${name}`)).catch(() =>
    Promise.reject(new Error('The dashboard is not built. Run "npm run build".')),
  );
}
