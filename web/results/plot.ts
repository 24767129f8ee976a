import { type PlotOptions, plot } from "@observablehq/plot";
import { all, make } from "../dom.ts";

export type Chart = ReturnType<typeof plot>;

/** Draws at the width that there is, once it is about to be seen, and again when that width changes. */
export function chart(
  description: string,
  optionsAt: (width: number) => PlotOptions,
  onDraw?: (svg: Chart) => void,
): HTMLElement {
  const place = make("div", { className: "plot" });
  let drawnAt = 0;
  const draw = (): void => {
    const width = place.clientWidth;
    if (width === 0 || width === drawnAt) return;
    drawnAt = width;
    const svg = plot({
      className: "chart",
      width,
      height: 240,
      marginLeft: 52,
      marginTop: 24,
      marginBottom: 38,
      ...optionsAt(width),
    });
    // The CSP allows no style element.
    for (const style of all("style", svg)) style.remove();
    for (const part of all("[aria-label]", svg)) part.removeAttribute("aria-label");
    svg.setAttribute("role", "img");
    svg.setAttribute("aria-label", description);
    svg.setAttribute("font-size", "11");
    place.replaceChildren(svg);
    onDraw?.(svg);
  };
  const sight = new IntersectionObserver(
    (entries) => {
      if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
      sight.disconnect();
      new ResizeObserver(() => requestAnimationFrame(draw)).observe(place);
    },
    { rootMargin: "200px" },
  );
  sight.observe(place);
  return place;
}

/** A log axis would otherwise write 0.001 as "1m". */
export function tickOf(value: number): string {
  const size = Math.abs(value);
  return size !== 0 && (size < 1e-3 || size >= 1e6)
    ? Number(value.toPrecision(4)).toExponential()
    : String(Number(value.toPrecision(6)));
}
