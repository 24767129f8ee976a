"""The figures. A missing value is grey or absent, and never drawn as zero."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure


def heat_map(
    path: Path, title: str, rows: Mapping[str, Sequence[float | None]], columns: Sequence[str], unit: str
) -> None:
    values = np.array(list(rows.values()), dtype=float)
    figure, axes = _figure(title, 4.5 + 0.42 * len(columns), 2.2 + 0.35 * len(rows))
    colours = colormaps["RdBu_r"].with_extremes(bad="0.7")
    figure.colorbar(axes.imshow(values, colours, vmin=-100, vmax=100, aspect="auto"), label=unit)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set_xticks(range(len(columns)), columns, rotation=45, ha="right")
    for row, column in np.argwhere(~np.isnan(values)):
        value = values[row, column]
        colour = "white" if abs(value) > 55 else "black"
        axes.text(column, row, str(round(value)), ha="center", va="center", fontsize=8, color=colour)
    figure.savefig(path)


def scatter(
    path: Path, title: str, groups: Mapping[str, Sequence[tuple[float, float]]], x_label: str, y_label: str
) -> None:
    figure, axes = _figure(title)
    for name, points in groups.items():
        axes.scatter([x for x, _ in points], [y for _, y in points], label=name, alpha=0.7)
    axes.set(xlabel=x_label, ylabel=y_label)
    figure.legend(loc="outside right center")
    figure.savefig(path)


def intervals(path: Path, title: str, estimates: Mapping[str, Mapping[str, float]], x_label: str) -> None:
    """Each estimate has a `value`, a `low` and a `high`."""
    figure, axes = _figure(title, height=1.6 + 0.35 * len(estimates))
    for place, estimate in enumerate(estimates.values()):
        axes.hlines(place, estimate["low"], estimate["high"], color="C0")
        axes.plot(estimate["value"], place, "o", color="C0")
    axes.axvline(0, color="0.7", linewidth=1)
    axes.set_yticks(range(len(estimates)), list(estimates))
    axes.set(xlabel=x_label, ylim=(len(estimates) - 0.5, -0.5))
    figure.savefig(path)


def curves(
    path: Path, title: str, lines: Mapping[str, Sequence[Sequence[float]]], x_label: str, y_label: str
) -> None:
    figure, axes = _figure(title)
    for name, points in lines.items():
        axes.plot([x for x, _ in points], [y for _, y in points], marker=".", label=name)
    axes.set(xlabel=x_label, ylabel=y_label)
    figure.legend(loc="outside right center")
    figure.savefig(path)


def _figure(title: str, width: float = 8, height: float = 4.5) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), dpi=130, layout="constrained")
    figure.suptitle(title)
    return figure, figure.add_subplot()
