import * as z from "zod";
import { trueOrFalse } from "../../protocol/text/validate.ts";
import { matching, storeKind } from "./store-kind.ts";

const REPOSITORY = /^(?!.*(?:--|\.\.|\.git$))\w[\w.-]{0,95}\/\w(?:[\w.-]{0,94}\w)?$/;
const FIX = "Give the repository as `owner/name`. Another host is set with HF_ENDPOINT on the runner.";
/** 60 commits an hour, where the lowest quota that users report is 128. */
const SPACING = 60_000;
/** A folder on the Hub holds 10,000 entries. A job's has four for each cell, and a few of its own. */
const MOST_CELLS = 2_490;

export const huggingface = storeKind({
  location: matching(REPOSITORY, FIX).describe("A repository on the Hugging Face Hub, as `owner/name`."),
  options: {
    type: z
      .enum(["model", "dataset"], "Use `model` or `dataset`.")
      .optional()
      .describe("The kind of Hub repository. Default: `model`."),
    private: trueOrFalse
      .optional()
      .describe(
        "A new Hub repository is private unless this is `false`. With `true`, a public one is refused.",
      ),
  },
  remoteName: "Hugging Face",
  complete: (repository, options) => ({ huggingface: repository, ...options, type: options.type ?? "model" }),
  traits: (store) => ({
    description: `the Hugging Face ${store.type} repository ${store.huggingface}`,
    secrets: ["HF_TOKEN"],
    uploadSpacing: SPACING,
    mostCellsInJob: MOST_CELLS,
  }),
});
