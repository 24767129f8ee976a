import type { PinnedFile } from "./figures.ts";

export type PageName = "tasks" | "compute" | "results" | "compare";

/** Where things are: on a server, or in a folder that may be put anywhere. */
export interface Paths {
  page(name: PageName): string;
  task(number: number): string;
  cell(number: number, key: string): string;
  /** A file of `dataFile`. */
  data(number: number, name: string): string;
  asset(name: string): string;
  /** Null if the file cannot be had. */
  file(file: PinnedFile): string | null;
}

export const SERVER_PATHS: Paths = {
  page: (name) => (name === "tasks" ? "/" : `/${name}`),
  task: (number) => `/tasks/${number}`,
  cell: (number, key) => `/tasks/${number}/cells/${key}`,
  data: (number, name) => `/tasks/${number}/data/${name}`,
  asset: (name) => `/assets/${name}`,
  file: ({ commit, path }) => `/files/${commit}/${path.split("/").map(encodeURIComponent).join("/")}`,
};

export const FOLDER_PATHS: Omit<Paths, "file"> = {
  page: (name) => (name === "tasks" ? "index.html" : `${name}.html`),
  task: (number) => `task-${number}.html`,
  cell: (number, key) => `cell-${number}-${key}.html`,
  data: (number, name) => `assets/task-${number}-${name}`,
  asset: (name) => `assets/${name}`,
};

export function isDashboardPath(path: string): boolean {
  return /^\/(?:compute|results|compare|new|act-as|version|(?:tasks|assets|files)\/.*)?$/.test(path);
}
