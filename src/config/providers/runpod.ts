import * as z from "zod";
import { providerKind } from "./provider-kind.ts";

export const RUNPOD_KEY = "RUNPOD_API_KEY";
const IMAGE_FIX = "Give a container image, as in `runpod/pytorch:TAG`.";

export const runpod = providerKind({
  title: "RunPod",
  keys: {
    image: z
      .string(IMAGE_FIX)
      .regex(/^\w[\w./:@-]{0,299}$/, IMAGE_FIX)
      .default("runpod/pytorch:1.0.3-cu1281-torch291-ubuntu2404")
      .describe(
        "RunPod's container image. It needs `python3`, `git` and `bash`. Default: RunPod's PyTorch image.",
      ),
    cloud: z
      .enum(["SECURE", "COMMUNITY"], "Use `SECURE` or `COMMUNITY`.")
      .default("SECURE")
      .describe("RunPod's `SECURE` cloud, the default, or `COMMUNITY`."),
  },
  secrets: () => [RUNPOD_KEY],
  account: null,
  image: ({ image }) => image,
  mountsSharedFolders: false,
  howToRecover:
    "in RunPod's console, start the pod with no GPU and open its terminal. The files are under `/workspace/epm/work`, and `runpodctl send` copies them",
});
