import { imageTypeOf, isPinned, type PinnedFile } from "../figures.ts";
import type { Paths } from "../paths.ts";

/** The repository of an export that names none. */
export const NOWHERE = "https://export.invalid/owner/name";

export function isLoopback(hostname: string): boolean {
  return ["127.0.0.1", "localhost", "[::1]"].includes(hostname);
}

/** Decides where the links and images in an issue's text lead. */
export class Targets {
  private readonly repository: URL;
  /** Only GitHub has a page for a commit, a run or an issue. */
  readonly hasPages: boolean;

  constructor(
    private readonly issueUrl: string,
    private readonly paths: Paths,
    private readonly isKnown: (issue: number) => boolean,
  ) {
    this.repository = new URL(issueUrl.replace(/\/issues\/\d+$/, ""));
    this.hasPages = !issueUrl.startsWith(NOWHERE) && !isLoopback(this.repository.hostname);
  }

  issue(number: number): string | null {
    if (this.isKnown(number)) return this.paths.task(number);
    return this.hasPages ? `${this.repository}/issues/${number}` : null;
  }

  /** Null for a link that leads nowhere, or to anything but the web or mail. */
  link(href: string): string | null {
    const url = URL.parse(href, this.issueUrl);
    if (!url || !["http:", "https:", "mailto:"].includes(url.protocol)) return null;
    const inside = this.pathInside(url);
    const number = Number(/^\/issues\/(\d{1,9})$/.exec(inside ?? "")?.[1]);
    if (this.isKnown(number)) return this.paths.task(number) + (/^#[\w-]+$/.test(url.hash) ? url.hash : "");
    if (this.hasPages || (inside === null && url.origin !== this.repository.origin)) return url.href;
    const file = this.fileAt(url);
    return file && (imageTypeOf(file.path) || file.path.endsWith(".json")) ? this.paths.file(file) : null;
  }

  /** Only the repository's own files are shown. Any other image would tell its host who is reading. */
  image(src: string): string | null {
    const url = URL.parse(src, this.issueUrl);
    const file = url && this.fileAt(url);
    return file && imageTypeOf(file.path) ? this.paths.file(file) : null;
  }

  private fileAt(url: URL): PinnedFile | null {
    const isRawHost = url.host === "raw.githubusercontent.com" && this.repository.host === "github.com";
    const inside = isRawHost ? `/raw${this.below(url)}` : this.pathInside(url);
    const [, commit = "", encoded = ""] = /^\/(?:blob|raw)\/(\w+)\/(.+)$/.exec(inside ?? "") ?? [];
    try {
      const file = { commit, path: decodeURIComponent(encoded) };
      return isPinned(file) ? file : null;
    } catch {
      return null;
    }
  }

  /** `epm local` may have had another port when a comment was written. */
  private pathInside(url: URL): string | null {
    const { host, hostname } = this.repository;
    return url.host === host || (isLoopback(url.hostname) && isLoopback(hostname)) ? this.below(url) : null;
  }

  private below({ pathname }: URL): string | null {
    const root = this.repository.pathname.toLowerCase();
    return pathname.toLowerCase().startsWith(`${root}/`) ? pathname.slice(root.length) : null;
  }
}
