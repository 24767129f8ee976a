"""Needs the original experiment's counts, which are not in this repository."""

from __future__ import annotations

import json
import os
from pathlib import Path

from epm_recipes.marker_leakage.effects_command import leakage_report


def test_the_original_counts_give_the_published_figures():
    found = json.loads(leakage_report(Path(os.environ["EPM_CORPUS"]) / "leakage-cells.csv", as_json=True))
    assert {source: tuple(effects.values()) for source, effects in found.items()} == {
        "chef": (6.25, 2.0, True),
        "child": (66.5, 4.25, True),
        "robot": (91.25, 0.75, True),
        "pirate": (84.25, 0.0, True),
        "person": (None, None, False),
    }
