import * as z from "zod";
import { nameSchema } from "../protocol/spec/run-spec.ts";
import { keys, numeric, positiveNumber, wholeNumber } from "../protocol/text/validate.ts";
import { PROVIDER_KEYS, PROVIDER_KINDS, PROVIDERS, type ProviderName } from "./providers/index.ts";
import { STORE_KINDS } from "./stores/index.ts";
import { localFolderOf, type StoreConfig } from "./stores.ts";

function oneOf(choices: readonly string[]): string {
  return `${choices.slice(0, -1).join(", ")} or ${choices.at(-1)}`;
}

const GPU_FIX = "Give a GPU type, as in `H100`, or the provider's own name for one.";
const gpuType = z.string(GPU_FIX).regex(/^\w[\w .-]{0,59}$/, GPU_FIX);

export const shapeSchema = keys({
  gpu: gpuType.describe("The GPU type: `H100`, `H200`, `A100`, or the provider's own name for one."),
  count: wholeNumber(1, 16).default(1).describe("How many GPUs. Default: 1."),
  fallbacks: z
    .array(gpuType, "List GPU types, as in `[H200]`.")
    .max(8, "Keep to 8 fallbacks.")
    .default([])
    .describe("The types to try, in order, when there is none of the first."),
  max_usd_per_hour: positiveNumber(
    10_000,
    "Give the most US dollars an hour for the whole machine, as in `9`.",
  ).describe("The most that the whole machine may cost. A dearer type is skipped."),
  volume_gb: wholeNumber(10, 100_000)
    .default(200)
    .describe("The volume that holds checkouts, caches and outputs. Default: 200."),
});
export type Shape = z.output<typeof shapeSchema>;

const USD_PER_GPU = { H100: 4.5, H200: 5.5 };

function builtIn(count: number, gpu: keyof typeof USD_PER_GPU, volume_gb: number): Shape {
  return { gpu, count, fallbacks: [], max_usd_per_hour: count * USD_PER_GPU[gpu], volume_gb };
}

export const BUILT_IN_SHAPES: Readonly<Record<string, Shape>> = {
  eval: builtIn(1, "H100", 200),
  "lora-7b": builtIn(1, "H100", 200),
  debug: builtIn(1, "H100", 200),
  "ft-7b": builtIn(4, "H100", 500),
  "inf-70b": builtIn(8, "H100", 500),
  "ft-70b": builtIn(8, "H200", 2_000),
};

export const shapesSchema = z
  .record(nameSchema, shapeSchema, "Name each shape, as in `{ mine: { gpu: H100, max_usd_per_hour: 4 } }`.")
  .prefault({})
  .transform((own): Record<string, Shape> => ({ ...BUILT_IN_SHAPES, ...own }));

const PROVIDER_CHOICE = oneOf(PROVIDERS.map((name) => `\`${name}\``));
const FOLDERS_FIX = "List absolute paths, as in `[/mnt/lab]`.";
const STORAGE_FIX = "Give US dollars for a gigabyte and a month, as in `0.2`.";

function minutes(most: number): z.ZodType<number> {
  return positiveNumber(most, `Give a number of minutes above 0, up to ${most}.`);
}

export const rentSchema = keys({
  provider: z.enum(PROVIDERS, `Use ${PROVIDER_CHOICE}.`).describe(`${PROVIDER_CHOICE}.`),
  shape: nameSchema.default("lora-7b").describe("The shape for a spec that names none. Default: `lora-7b`."),
  ...PROVIDER_KEYS,
  // Waiting and booting share one hosted job, which GitHub ends at six hours.
  wait_minutes: minutes(240).default(120).describe("How long to wait for capacity. Default: 120."),
  restart_minutes: minutes(240)
    .default(10)
    .describe("How long to wait for a stopped machine's GPUs, before renting a new one. Default: 10."),
  boot_minutes: minutes(90).default(20).describe("How long a machine gets to join as a runner. Default: 20."),
  idle_minutes: minutes(120)
    .default(15)
    .describe("How long the watchdog lets a machine idle after its job. Default: 15."),
  keep_hours: positiveNumber(24, "Give a number of hours above 0, up to 24.")
    .default(2)
    .describe("How long `keep-running` holds a machine, and one that you restart stays up. Default: 2."),
  storage_usd_per_gb: numeric(z.number(STORAGE_FIX).min(0, STORAGE_FIX).max(100, STORAGE_FIX))
    .default(0.2)
    .describe("What a gigabyte of a stopped volume costs a month. Default: 0.2, as on RunPod."),
  shared_folders: z
    .array(z.string(FOLDERS_FIX).regex(/^\/.{1,500}$/, FOLDERS_FIX), FOLDERS_FIX)
    .default([])
    .describe(
      "Network mounts that your own commands give the machine. Only these may hold a store that is a folder. RunPod's pods have none.",
    ),
}).superRefine((rent, context) => {
  for (const name of PROVIDERS) PROVIDER_KINDS[name].check?.(rent, rent.provider === name, context);
});
export type Rent = z.output<typeof rentSchema>;

const REMOTE_STORES = oneOf(Object.values(STORE_KINDS).flatMap(({ remoteName }) => remoteName ?? []));

export const LOCAL_STORE_FIX = `Use a ${REMOTE_STORES} store. With your own commands or in \`epm local\`, list a folder that outlives the machine under \`rent.shared_folders\`.`;

export function noMountsFix(provider: ProviderName): string {
  return `epm mounts no network volume on ${PROVIDER_KINDS[provider].title}, so \`shared_folders\` holds only in \`epm local\`. Use a ${REMOTE_STORES} store.`;
}

/** A file that is verified in a folder of the machine itself would be deleted with it. */
export function isDeletedWithMachine(store: StoreConfig, { shared_folders }: Rent): boolean {
  const folder = localFolderOf(store);
  if (folder === undefined) return false;
  const isInside = (mount: string): boolean => `${folder}/`.startsWith(`${mount.replace(/\/+$/, "")}/`);
  return folder.split("/").includes("..") || !shared_folders.some(isInside);
}
