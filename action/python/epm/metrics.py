from __future__ import annotations

import json
import math
from collections.abc import Iterator
from pathlib import Path

LARGEST_FILE = 32 << 20
MOST_METRICS = 100
DEEPEST = 4


def read_metrics(path: Path) -> dict[str, str]:
    """Return the scalars of a `results.json` as text, with nested names joined by dots.

    A null is left out, since a missing value is never a zero. NaN stays NaN.
    """
    try:
        if not path.is_file():
            return {}
        if path.stat().st_size > LARGEST_FILE:
            return {"results.json": "too large to show"}
        data = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {"results.json": "not valid JSON"}
    return dict(pair for pair, _ in zip(_scalars(data, []), range(MOST_METRICS)))


def _scalars(value: object, names: list[str]) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and len(names) < DEEPEST:
        for name, inner in value.items():
            yield from _scalars(inner, [*names, name])
    elif isinstance(value, (str, int, float)):
        yield ".".join(names)[:100] or "value", _show(value)[:100]


def _show(value: str | float) -> str:
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:.6g}" if abs(value) < 1e5 else repr(value)
    return value if isinstance(value, str) else json.dumps(value)
