import { playCampaign } from "../../local/demo/campaign.ts";
import { playDemo } from "../../local/demo/play.ts";
import { playRecipe } from "../../local/demo/recipe.ts";
import type { Local } from "../../local/start.ts";
import { linkTo, showDashboard } from "../browser.ts";
import { stopOnSignal } from "../signals.ts";

export async function demo({
  recipe,
  campaign,
  open,
}: {
  readonly recipe?: string;
  readonly campaign?: boolean;
  readonly open?: boolean;
}): Promise<void> {
  const keep = open ? keepRunning : undefined;
  if (recipe !== undefined) await playRecipe(recipe, console.log, keep);
  else await (campaign ? playCampaign : playDemo)(console.log, keep);
}

function keepRunning({ world, dashboardKey, stop }: Local): void {
  stopOnSignal(stop);
  console.log(`\nThe dashboard is at ${linkTo(world.origin, dashboardKey)}\nPress Ctrl-C to stop.`);
  showDashboard(world.origin, dashboardKey);
}
