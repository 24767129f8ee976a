import type { Curve } from "../src/protocol/metrics/curves.ts";
import { all } from "./dom.ts";
import { curveChart } from "./results/curve-chart.ts";
import { explore } from "./results/explorer.ts";

const filled = new WeakSet<HTMLElement>();

function fill(): void {
  for (const place of all("[data-script]").filter((one) => !filled.has(one))) {
    filled.add(place);
    if (place.dataset.curve) {
      const { metric, axis, points } = JSON.parse(place.dataset.curve) as Curve & { metric: string };
      place.append(curveChart(metric, axis, [{ label: metric, note: "", points }], false));
    } else void explore(place).catch((error: Error) => place.replaceChildren(error.message));
  }
}

fill();
document.addEventListener("epm-updated", fill);
