import { matching, storeKind } from "./store-kind.ts";

const FIX = "Give an absolute path on the runner, or one that starts with `~/`.";

export const directory = storeKind({
  location: matching(/^(?:\/|~\/).{0,500}$/, FIX).describe("A folder on the runner."),
  options: {},
  remoteName: null,
  complete: (path) => ({ directory: path }),
  traits: (store) => ({
    description: `the folder ${store.directory}`,
    secrets: [],
    localFolder: store.directory,
    isPlainFolder: true,
    uploadSpacing: 0,
  }),
});
