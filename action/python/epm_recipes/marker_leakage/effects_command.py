"""`leakage-report`: the noun and trait effects of a table of counts."""

from __future__ import annotations

import json
from pathlib import Path

from .cells_csv import read_rates
from .effects import Effects, effects_by_source


def leakage_report(path: Path, as_json: bool) -> str:
    effects = effects_by_source(read_rates(path))
    return _json(effects) if as_json else _table(effects)


def _json(effects: dict[str, Effects]) -> str:
    def rounded(points: float | None) -> float | None:
        return None if points is None else round(points, 6)

    return json.dumps(
        {
            source: {
                "nounEffect": rounded(found.noun_effect),
                "traitEffect": rounded(found.trait_effect),
                "complete": found.complete,
            }
            for source, found in effects.items()
        }
    )


def _table(effects: dict[str, Effects]) -> str:
    width = max(map(len, ["source", *effects]))
    lines = [f"{'source':<{width}}  noun effect  trait effect  noun swap"]
    for source, found in effects.items():
        noun, trait, swap = (
            "-" if points is None else f"{points:.2f}"
            for points in (found.noun_effect, found.trait_effect, found.noun_swap)
        )
        note = "" if found.complete else f"  incomplete: {found.measured} of {found.expected} cells"
        lines.append(f"{source:<{width}}  {noun:>11}  {trait:>12}  {swap:>9}{note}")
    lines.append(
        "\nIn points. The noun effect always involves the trained noun; "
        "the noun swap is the one to compare with the trait effect."
    )
    return "\n".join(lines)
