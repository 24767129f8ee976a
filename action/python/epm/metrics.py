from __future__ import annotations

import json
import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Union

Metric = Union[float, str]

LARGEST_FILE = 32 << 20
MOST_METRICS = 100
DEEPEST = 4


def read_metrics(path: Path) -> dict[str, Metric]:
    """Return the scalars of a `results.json`, with nested names joined by dots.

    A null is left out, since a missing value is never a zero. What JSON cannot hold, such as NaN, is text.
    """
    try:
        if not path.is_file():
            return {}
        if path.stat().st_size > LARGEST_FILE:
            return {"results.json": "too large to show"}
        data = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {"results.json": "not valid JSON"}
    return dict(islice(_scalars(data, []), MOST_METRICS))


def _scalars(value: object, names: list[str]) -> Iterator[tuple[str, Metric]]:
    if isinstance(value, dict) and len(names) < DEEPEST:
        for name, inner in value.items():
            yield from _scalars(inner, [*names, name])
    elif isinstance(value, (str, int, float)):
        yield ".".join(names)[:100] or "value", _portable(value)


def _portable(value: Metric) -> Metric:
    if isinstance(value, str):
        # Not cut: masking would miss the start of a secret.
        return value if len(value) <= 100 else "too long to show"
    is_number = (
        math.isfinite(value) if isinstance(value, float) else type(value) is int and abs(value) < 2**53
    )
    return value if is_number else json.dumps(value)[:100]
