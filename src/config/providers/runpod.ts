import * as z from "zod";
import { providerKind } from "./provider-kind.ts";

export const RUNPOD_KEY = "RUNPOD_API_KEY";
const CUDA_FIX = "Give a version, as in `12.8`.";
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
    min_cuda: z
      .union(
        [
          z.string().regex(/^\d\d?\.\d\d?$/, CUDA_FIX),
          z
            .number()
            .positive()
            .transform((n) => n.toFixed(1)),
        ],
        CUDA_FIX,
      )
      .optional()
      .describe(
        "The oldest CUDA version that the host's driver may support. Default: 13.0, which PyPI's torch needs.",
      ),
  },
  secrets: () => [RUNPOD_KEY],
  account: null,
  image: ({ image }) => image,
  canStart: () => true,
  mountsSharedFolders: false,
  howToRecover:
    "in RunPod's console, start the pod with no GPU and open its terminal. The files are under `/workspace/epm/work`, and `runpodctl send` copies them",
});
