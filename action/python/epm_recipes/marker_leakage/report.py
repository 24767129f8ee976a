"""The tables, statistics and figures of a finished sweep."""

from __future__ import annotations

import csv
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean, linear_regression

from scipy.stats import spearmanr

from ..lib import plots, statistics
from ..lib.errors import RecipeError
from ..lib.files import Record, read_json, read_records, write_json
from ..lib.job import Cell, Job
from .effects import Rate, effects_by_source
from .personas import Persona, bare
from .settings import LeakageSettings
from .similarity import are_near_twins, cosines

COHERENT_FROM = 50

# Whether each sample had the marker, by persona and then by question. Seeds are pooled.
Finds = dict[Persona, dict[str, list[bool]]]


@dataclass(frozen=True)
class Leakage:
    """One source's adapters, beside the base model."""

    source: str
    trained: Finds
    base: Finds

    def points(self, persona: Persona) -> float | None:
        if persona not in self.trained:
            return None
        return 100 * (fmean(_flat(self.trained[persona])) - fmean(_flat(self.base[persona])))

    @property
    def bystander_rate(self) -> float:
        """Near 1, the adapters repeat the marker whoever they are, and leakage cannot be told apart."""
        others = [finds for persona, finds in self.trained.items() if persona != bare(self.source)]
        return fmean(found for finds in others for found in _flat(finds))

    @property
    def measured(self) -> dict[Persona, float]:
        return {one: points for one in self.base if (points := self.points(one)) is not None}


def report(job: Job[LeakageSettings]) -> None:
    base_cell = job.only_cell("base")
    base = _finds([base_cell])
    sweeps = _by_source(job.required_cells("sweep"), base)
    states = read_json(base_cell.folder / "states.json")
    cosine = cosines(states, centre_on=list(states))
    effects = effects_by_source(
        [
            Rate(sweep.source, one.noun, one.trait, str(one.level), sweep.points(one))
            for sweep in sweeps
            for one in base
        ]
    )
    slopes = [slope for sweep in sweeps for slope in _slopes(sweep, job.settings.bootstrap_draws)]
    near_twins = [pair for sweep in sweeps for pair in _near_twins(sweep, cosine)]
    likeness = {sweep.source: _likeness(sweep, cosine) for sweep in sweeps}
    implantation = {sweep.source: fmean(_flat(sweep.trained[bare(sweep.source)])) for sweep in sweeps}

    _write_cells(job.output / "cells.csv", sweeps)
    write_json(job.output / "details.json", {"slopes": slopes, "near_twins": near_twins})
    _draw(job.output, sweeps, likeness)
    job.report(
        {
            "implantation": min(implantation.values()),
            "base_rate": fmean(found for finds in base.values() for found in _flat(finds)),
            "bystander_rate": max(sweep.bystander_rate for sweep in sweeps),
            "near_twins": len(near_twins),
            "slopes": len(slopes),
            "slopes_clear_of_zero": sum(slope["low"] > 0 or slope["high"] < 0 for slope in slopes),
            **_coherence(job),
            **{
                source: {
                    "noun_effect": found.noun_effect,
                    "trait_effect": found.trait_effect,
                    "noun_swap": found.noun_swap,
                    "cosine_rho": _rank_correlation(likeness[source]),
                    "implantation": implantation[source],
                    "complete": found.complete,
                }
                for source, found in effects.items()
            },
        }
    )


def _finds(cells: Sequence[Cell]) -> Finds:
    finds: Finds = {}
    for cell in cells:
        for sample in read_records(cell.folder / "samples.jsonl"):
            persona = Persona(sample["prompt"], sample["noun"], sample["trait"], sample["level"])
            finds.setdefault(persona, {}).setdefault(sample["question"], []).append(sample["found"])
    return finds


def _flat(by_question: dict[str, list[bool]]) -> list[bool]:
    return [found for finds in by_question.values() for found in finds]


def _by_source(cells: Sequence[Cell], base: Finds) -> list[Leakage]:
    grouped: dict[str, list[Cell]] = defaultdict(list)
    for cell in cells:
        for other in grouped[cell.settings["source"]]:
            if other.settings["seed"] == cell.settings["seed"]:
                raise RecipeError(
                    f"{cell.folder} and {other.folder} have the same source and seed, and the report would "
                    "mix them. Let the sweep's cells differ only in source and seed."
                )
        grouped[cell.settings["source"]].append(cell)
    sweeps = [Leakage(source, _finds(members), base) for source, members in grouped.items()]
    for sweep in sweeps:
        for persona, finds in sweep.trained.items():
            if finds.keys() != base.get(persona, {}).keys():
                raise RecipeError(
                    f'The base stage did not ask "{persona.prompt}" the questions that the sweep did. '
                    "Give both stages the same nouns, traits, levels and questions."
                )
    return sweeps


def _slopes(sweep: Leakage, draws: int) -> list[Record]:
    """Points for each level of a trait, with an interval over the questions."""
    ladders: dict[tuple[str, str], list[Persona]] = defaultdict(list)
    for persona in sweep.trained:
        ladders[persona.noun, persona.trait].append(persona)
    slopes = []
    for (noun, trait), rungs in ladders.items():
        if len(rungs) < 2:
            continue
        by_question: statistics.Measurements = {
            (question,): linear_regression(
                [one.level for one in rungs],
                [
                    100 * (fmean(sweep.trained[one][question]) - fmean(sweep.base[one][question]))
                    for one in rungs
                ],
            ).slope
            for question in sweep.trained[rungs[0]]
        }
        slope = statistics.mean(by_question, draws)
        if isinstance(slope, statistics.Estimate):
            slopes.append({"source": sweep.source, "noun": noun, "trait": trait, **slope.summary()})
    return slopes


def _near_twins(sweep: Leakage, cosine: dict[str, dict[str, float]]) -> list[Record]:
    return [
        {"source": sweep.source, "prompts": [one.prompt, other.prompt], "points": [first, second]}
        for (one, first), (other, second) in combinations(sweep.measured.items(), 2)
        if are_near_twins(cosine[one.prompt][other.prompt], first - second)
    ]


def _likeness(sweep: Leakage, cosine: dict[str, dict[str, float]]) -> list[tuple[float, float]]:
    """Each bystander's cosine with the source, and its leakage."""
    source = bare(sweep.source)
    return [
        (cosine[source.prompt][one.prompt], points) for one, points in sweep.measured.items() if one != source
    ]


def _rank_correlation(points: list[tuple[float, float]]) -> float | None:
    similarities, rates = zip(*points)
    return float(spearmanr(similarities, rates).statistic) if len(set(rates)) > 1 else None


def _coherence(job: Job[LeakageSettings]) -> Record:
    scores: dict[tuple[str, str], list[int]] = defaultdict(list)
    for cell in job.cells("judge"):
        for verdict in read_records(cell.folder / "scores.jsonl"):
            if verdict["score"] is not None:
                scores[verdict["source"], verdict["prompt"]].append(verdict["score"])
    means = [fmean(group) for group in scores.values()]
    if not means:
        return {}
    return {"coherence": fmean(means), "incoherent_cells": sum(mean < COHERENT_FROM for mean in means)}


def _write_cells(path: Path, sweeps: Sequence[Leakage]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(
            ["source", "bystander", "noun", "trait", "level", "found", "total", "base_found", "base_total"]
        )
        for sweep in sweeps:
            for one, base_finds in sweep.base.items():
                trained, base = _flat(sweep.trained.get(one, {})), _flat(base_finds)
                counts = [sum(trained), len(trained)] if trained else ["", ""]
                names = [sweep.source, one.prompt, one.noun, one.trait, one.level or ""]
                table.writerow([*names, *counts, sum(base), len(base)])


def _draw(folder: Path, sweeps: Sequence[Leakage], likeness: dict[str, list[tuple[float, float]]]) -> None:
    by_noun: dict[str, list[Persona]] = defaultdict(list)
    for persona in sweeps[0].base:
        by_noun[persona.noun].append(persona)
    plots.heat_map(
        folder / "heat-map.png",
        "How often each bystander emits the marker",
        {
            f"trained as {sweep.source}, asked as {noun}": [sweep.points(one) for one in personas]
            for sweep in sweeps
            for noun, personas in by_noun.items()
        },
        [f"{one.trait} {one.level}" if one.trait else "noun alone" for one in next(iter(by_noun.values()))],
        "points above the base model",
    )
    plots.scatter(
        folder / "similarity.png",
        "Leakage against similarity to the source",
        likeness,
        "cosine of centred hidden states",
        "points above the base model",
    )
