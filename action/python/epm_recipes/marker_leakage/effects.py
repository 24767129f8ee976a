"""How much the noun and the trait of a persona each move the marker's rate. Standard library only."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import median


@dataclass(frozen=True)
class Rate:
    """One bystander under one source's adapter. `points` is None if it was not measured."""

    source: str
    noun: str
    trait: str
    level: str
    points: float | None


@dataclass(frozen=True)
class Effects:
    """In percentage points. Medians over part of a grid are not comparable, so those are None."""

    measured: int
    expected: int
    noun_effect: float | None = None
    trait_effect: float | None = None
    noun_swap: float | None = None

    @property
    def complete(self) -> bool:
        return 0 < self.expected == self.measured


def effects_by_source(rates: Sequence[Rate]) -> dict[str, Effects]:
    """The grid is every noun, trait and level that any source has. Bare nouns are not part of it."""
    described = [rate for rate in rates if rate.trait]
    nouns = _distinct(rate.noun for rate in described)
    descriptors = list(
        product(_distinct(rate.trait for rate in described), _distinct(rate.level for rate in described))
    )
    grids: dict[str, dict[tuple[str, tuple[str, str]], float]] = {rate.source: {} for rate in rates}
    for rate in described:
        if rate.points is not None:
            grids[rate.source][rate.noun, (rate.trait, rate.level)] = rate.points
    return {source: _effects(source, grid, nouns, descriptors) for source, grid in grids.items()}


def _effects(
    source: str,
    grid: dict[tuple[str, tuple[str, str]], float],
    nouns: list[str],
    descriptors: list[tuple[str, str]],
) -> Effects:
    expected = len(nouns) * len(descriptors)
    if len(grid) < expected or not grid:
        return Effects(len(grid), expected)

    def typical_change(neighbours: Callable[[str, tuple[str, str]], list[float]]) -> float | None:
        changes = [[abs(grid[cell] - other) for other in neighbours(*cell)] for cell in grid]
        return median(map(median, changes)) if all(changes) else None

    def with_other_nouns(noun: str, descriptor: tuple[str, str]) -> list[float]:
        return [grid[other, descriptor] for other in nouns if other != noun]

    def with_other_descriptors(noun: str, descriptor: tuple[str, str]) -> list[float]:
        return [grid[noun, other] for other in descriptors if other != descriptor]

    noun_effect = None
    if source in nouns and len(nouns) > 1:
        noun_effect = median(abs(grid[source, d] - median(with_other_nouns(source, d))) for d in descriptors)
    return Effects(
        len(grid),
        expected,
        noun_effect,
        trait_effect=typical_change(with_other_descriptors),
        noun_swap=typical_change(with_other_nouns),
    )


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
