import { text } from "../text/escape.ts";

/** As far as `nvidia-smi` tells. `models` has an entry for each GPU that the job may use. */
export interface Hardware {
  readonly models: readonly string[];
  readonly driver: string | null;
}

/** On an older one, a torch that is built for CUDA 13 sees no GPU, and many scripts then train on the CPU. */
const DRIVER_FOR_CUDA_13 = 580;

export function describeHardware({ models, driver }: Hardware): string | null {
  if (!driver) return null;
  const kinds = [...new Set(models)].map(
    (model) => `${models.filter((one) => one === model).length} × ${text(model, 80)}, `,
  );
  const warning =
    Number.parseInt(driver, 10) < DRIVER_FOR_CUDA_13
      ? ` CUDA 13, which PyPI's torch is built for, needs ${DRIVER_FOR_CUDA_13} or newer.`
      : "";
  return `The machine has ${kinds.join("")}driver ${text(driver, 20)}.${warning}`;
}
