import type { Rent, Shape } from "../../config/rentals.ts";
import type { Config } from "../../config/schema.ts";
import { countCells } from "../../protocol/spec/cells.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { type Leg, legsOf } from "../../protocol/spec/stages.ts";
import { type Pod, podSchema } from "../state/pod-state.ts";

/** A machine bills while it boots, sets up and uploads. */
export const OVERHEAD_HOURS = 0.5;

export interface Rental {
  readonly leg: Leg;
  readonly rent: Rent;
  readonly name: string;
  readonly shape: Shape;
}

export function poolNameOf({ runner }: { readonly runner?: string | null }, { runners }: Config): string {
  return runner ?? Object.keys(runners)[0] ?? "";
}

/** Null for a leg that rents nothing. Gathering needs no machine, unless only a machine can reach the store. */
export function rentalOf(leg: Leg, config: Config): Rental | null {
  const rent = config.runners[poolNameOf(leg, config)]?.rent;
  if (!rent || (leg.stages.length === 0 && rent.shared_folders.length === 0)) return null;
  const name = leg.shape ?? rent.shape;
  const shape = Object.hasOwn(config.shapes, name) ? config.shapes[name] : undefined;
  return shape ? { leg, rent, name, shape } : null;
}

export function rentalsOf(spec: RunSpec, config: Config): Rental[] {
  return legsOf(spec).flatMap((leg) => rentalOf(leg, config) ?? []);
}

/** The fewest GPUs that a stage keeps busy on one machine. Null if no stage uses any. */
export function busyGpus({ leg, shape }: Rental): number | null {
  const busy = leg.stages
    .filter(({ gpusPerCell }) => gpusPerCell > 0)
    .map(({ cells, gpusPerCell, cellsPerGpu }) => {
      const atOnce = Math.min(
        Math.floor(shape.count / gpusPerCell),
        Math.ceil(Math.floor(countCells(cells) / leg.machines) / cellsPerGpu),
      );
      return Math.max(1, atOnce) * gpusPerCell;
    });
  return busy.length > 0 ? Math.min(...busy) : null;
}

/** The whole machine bills, however few of its GPUs are busy. */
function usdPerGpuHour(rental: Rental): number {
  return rental.shape.max_usd_per_hour / (busyGpus(rental) ?? Number.POSITIVE_INFINITY);
}

/** What `gpuHours` cost at the price limit, if the dearest stage used them all. Null if nothing is rented. */
export function estimateUsd(spec: RunSpec, config: Config, gpuHours = spec.gpu_hours): number | null {
  const rentals = rentalsOf(spec, config);
  if (rentals.length === 0) return null;
  return rentals.reduce(
    (sum, { leg, shape }) => sum + leg.machines * OVERHEAD_HOURS * shape.max_usd_per_hour,
    gpuHours * Math.max(...rentals.map(usdPerGpuHour)),
  );
}

export function newPod(rental: Rental, gpuHours: number, purpose: string): Pod {
  const { rent, name, shape } = rental;
  return podSchema.parse({
    provider: rent.provider,
    shape: name,
    purpose,
    maxUsdPerHour: shape.max_usd_per_hour,
    storageUsd: shape.volume_gb * rent.storage_usd_per_gb,
    bootMinutes: rent.boot_minutes,
    keepHours: rent.keep_hours,
    estimate: gpuHours * usdPerGpuHour(rental) + OVERHEAD_HOURS * shape.max_usd_per_hour,
  });
}
