import { playDemo } from "../../local/demo/play.ts";
import { playRecipe } from "../../local/demo/recipe.ts";
import type { Local } from "../../local/start.ts";
import { linkTo, showDashboard } from "../browser.ts";
import { stopOnSignal } from "../signals.ts";

export async function demo({
  recipe,
  open,
}: {
  readonly recipe?: string;
  readonly open?: boolean;
}): Promise<void> {
  const keep = open ? keepRunning : undefined;
  await (recipe === undefined ? playDemo(console.log, keep) : playRecipe(recipe, console.log, keep));
}

function keepRunning({ world, dashboardKey, stop }: Local): void {
  stopOnSignal(stop);
  console.log(`\nThe dashboard is at ${linkTo(world.origin, dashboardKey)}\nPress Ctrl-C to stop.`);
  showDashboard(world.origin, dashboardKey);
}
