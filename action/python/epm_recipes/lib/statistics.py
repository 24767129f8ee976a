"""Paired bootstraps, Holm's correction and equivalence tests. Pairs are made by key, never by order."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .files import Record

Floats = NDArray[np.float64]
# The key starts with the question, as in (question, seed).
Measurements = Mapping[tuple[Hashable, ...], float]

CONFIDENCE = 0.95
SMALLEST_DRAWN_DENOMINATOR = 1e-4
SMALLEST_DENOMINATOR = 0.02
MOST_DROPPED = 0.05
# Small enough for a chunk of indices to stay in the processor's cache.
INDICES_PER_CHUNK = 1 << 16
# A binomial draw costs about as much as this many indices.
COST_OF_A_COUNT = 20


@dataclass(frozen=True)
class Estimate:
    value: float
    draws: Floats
    pairs: int
    unpaired: int
    dropped: float = 0.0

    @property
    def interval(self) -> tuple[float, float]:
        low, high = np.quantile(self.draws, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
        return float(low), float(high)

    def p_above(self, threshold: float) -> float:
        """One-sided, for "the true value is above the threshold". Never 0, as the draws are finite."""
        return (1 + int((self.draws <= threshold).sum())) / (1 + len(self.draws))

    def p_below(self, threshold: float) -> float:
        return (1 + int((self.draws >= threshold).sum())) / (1 + len(self.draws))

    def summary(self) -> Record:
        low, high = self.interval
        return {"value": self.value, "low": low, "high": high}


@dataclass(frozen=True)
class NotInterpretable:
    reason: str

    def summary(self) -> Record:
        return {"not_interpretable": self.reason}


def mean(values: Measurements, draws: int, seed: int = 0) -> Estimate | NotInterpretable:
    table, unpaired = _by_question(values, values)
    if len(table) < 2:
        return NotInterpretable("fewer than two questions are measured")
    sums = resampled_sums(table[:, 1:], draws, seed)
    _, total, pairs = table.sum(axis=0)
    return Estimate(float(total / pairs), sums[:, 0] / sums[:, 1], int(pairs), unpaired)


def ratio(top: Measurements, bottom: Measurements, draws: int, seed: int = 0) -> Estimate | NotInterpretable:
    """The ratio of two means, over the keys that both have."""
    table, unpaired = _by_question(top, bottom)
    if len(table) < 2:
        return NotInterpretable("fewer than two questions are measured on both sides")
    top_total, bottom_total, pairs = table.sum(axis=0)
    if bottom_total / pairs < SMALLEST_DENOMINATOR:
        return NotInterpretable(
            f"the denominator, {bottom_total / pairs:.4f}, is under {SMALLEST_DENOMINATOR}"
        )
    tops, bottoms, counts = resampled_sums(table, draws, seed).T
    kept = np.abs(bottoms / counts) >= SMALLEST_DRAWN_DENOMINATOR
    dropped = 1 - float(kept.mean())
    if dropped > MOST_DROPPED:
        return NotInterpretable(f"{dropped:.1%} of the draws have a denominator near zero")
    return Estimate(
        float(top_total / bottom_total), tops[kept] / bottoms[kept], int(pairs), unpaired, dropped
    )


def difference(first: Measurements, second: Measurements) -> Measurements:
    return {key: value - second[key] for key, value in first.items() if key in second}


def resampled_sums(table: Floats, draws: int, seed: int) -> Floats:
    """`[draw, column]`: the column sums of `table` with its rows resampled."""
    random = np.random.default_rng(seed)
    size = len(table)
    distinct, counts = np.unique(table, axis=0, return_counts=True)
    # Right-or-wrong data has few distinct rows, and how often each is drawn is all that matters.
    if len(distinct) * COST_OF_A_COUNT < size:
        return np.asarray(random.multinomial(size, counts / size, draws) @ distinct)
    sums = np.empty((draws, table.shape[1]))
    step = max(1, INDICES_PER_CHUNK // size)
    for start in range(0, draws, step):
        chunk = sums[start : start + step]
        times_drawn = [
            np.bincount(row, minlength=size) for row in random.integers(size, size=(len(chunk), size))
        ]
        chunk[:] = np.array(times_drawn, dtype=np.float64) @ table
    return sums


def holm(p_values: Mapping[str, float | None]) -> dict[str, float | None]:
    """Adjusts over the whole declared family. A test that could not be made still counts towards its size."""
    from statsmodels.stats.multitest import multipletests

    adjusted = multipletests([1.0 if p is None else p for p in p_values.values()], method="holm")[1]
    return {name: None if p is None else float(new) for (name, p), new in zip(p_values.items(), adjusted)}


def tost(first: Measurements, second: Measurements, margin: float) -> Record:
    """Two one-sided t-tests, on each question's mean, that the two differ by less than `margin`."""
    from statsmodels.stats.weightstats import ttost_paired

    table, _ = _by_question(first, second)
    if len(table) < 2:
        return NotInterpretable("fewer than two questions are measured on both sides").summary()
    ones, others = table[:, 0] / table[:, 2], table[:, 1] / table[:, 2]
    gap = float((ones - others).mean())
    if np.ptp(ones - others) < 1e-12:
        return {"difference": gap, "not_interpretable": "every question has the same difference"}
    return {"difference": gap, "p": float(ttost_paired(ones, others, -margin, margin)[0])}


def _by_question(first: Measurements, second: Measurements) -> tuple[Floats, int]:
    """A row for each question: the two sums over its shared keys, and their number. Also the keys left over.

    A question is resampled with all its seeds. They are not independent, and would narrow the interval.
    """
    rows: dict[Hashable, list[float]] = {}
    for key, value in first.items():
        if key in second:
            row = rows.setdefault(key[0], [0.0, 0.0, 0.0])
            row[0] += value
            row[1] += second[key]
            row[2] += 1
    table = np.array([rows[question] for question in sorted(rows, key=repr)]).reshape(-1, 3)
    return table, len(first) + len(second) - 2 * int(table[:, 2].sum())
