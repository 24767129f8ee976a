import { readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Checkout } from "./checkout-copy.ts";
import { childrenOf, entryAt, isByProduct, type Listing, namesIn, readable } from "./file-tree.ts";

// What no copy can keep apart: the checkout itself, its environments, and where its links lead.

/** A stamp for each path, to compare with a later one. Behind a link, only the first level is looked at. */
export function sharedStamps(checkout: string, listing: Listing): Map<string, string> {
  const stamps = new Map<string, string>();
  const inside = `${realpathSync(checkout)}/`;
  for (const [raw, { kind, stamp }] of listing) {
    if (isByProduct(raw) || kind === "folder") continue;
    const path = readable(raw);
    stamps.set(path, stamp);
    if (kind === "environment") stamps.set(path, installedPackages(join(checkout, path)).join());
    if (kind === "link")
      for (const [name, behind] of stampsBehind(join(checkout, path), inside))
        stamps.set(join(path, name), behind);
  }
  return stamps;
}

function stampsBehind(link: string, inside: string): [name: string, stamp: string][] {
  try {
    const target = realpathSync(link);
    if (`${target}/`.startsWith(inside)) return [];
    const stats = statSync(target);
    if (!stats.isDirectory()) return stats.isFile() ? [["", String(stats.mtimeMs)]] : [];
    return namesIn(target, "")
      .filter((name) => !isByProduct(name))
      .map((name) => [readable(name), String(entryAt(target, name)?.mtimeMs)]);
  } catch {
    return [];
  }
}

function sitePackages(environment: string): string[] {
  return childrenOf(join(environment, "lib")).flatMap((python) => childrenOf(join(python, "site-packages")));
}

function installedPackages(environment: string): string[] {
  return sitePackages(environment).filter((path) => path.endsWith(".dist-info"));
}

/**
 * The folders of the checkout that editable installs import from, each as `""` or `/src`. Code that
 * writes beside `__file__` must be imported from the cell's own copy.
 */
export function editableFolders({ folder, listing }: Checkout): string[] {
  const installed = [...listing].flatMap(([path, { kind }]) =>
    kind === "environment" ? sitePackages(join(folder, readable(path))) : [],
  );
  const named = installed.flatMap((file) => {
    if (file.endsWith(".pth")) return readFileSync(file, "utf8").split("\n");
    if (!/\/__editable__[^/]*\.py$/.test(file)) return [];
    // setuptools writes `MAPPING = {'package': '/checkout/package'}`.
    const mapping = /^MAPPING.*/m.exec(readFileSync(file, "utf8"))?.[0] ?? "";
    return [...mapping.matchAll(/'(?<path>\/[^']+)'/g)].map(({ groups }) => dirname(groups?.path ?? ""));
  });
  const root = realpathSync(folder);
  const inside = named.filter((path) => `${path}/`.startsWith(`${root}/`));
  return [...new Set(inside.map((path) => path.slice(root.length)))];
}
