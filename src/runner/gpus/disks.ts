import { existsSync, statfsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";

export interface Disk {
  readonly path: string;
  readonly device: number;
  readonly freeBytes: number;
  readonly totalBytes: number;
}

/** The disk that `path` is on, or would be on. */
export function diskOf(path: string): Disk {
  let existing = resolve(path);
  while (!existsSync(existing)) existing = dirname(existing);
  const { bavail, blocks, bsize } = statfsSync(existing);
  return { path, device: statSync(existing).dev, freeBytes: bavail * bsize, totalBytes: blocks * bsize };
}

/** Each disk once, under the first of the paths that is on it. */
export function disksOf(paths: readonly string[]): Disk[] {
  const disks = paths.map(diskOf);
  // Some network file systems report no size at all.
  return disks.filter(
    (disk) => disk.totalBytes > 0 && disks.find(({ device }) => device === disk.device) === disk,
  );
}

export function isNearlyFull({ freeBytes, totalBytes }: Disk, minFreeGb: number): boolean {
  return freeBytes < Math.max(minFreeGb * 1e9, Math.min(totalBytes * 0.05, 50e9));
}
