"""The effects of each arm, their ratios, and the declared family of tests."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import fmean

from ..lib import plots, statistics
from ..lib.errors import RecipeError
from ..lib.files import Record, read_records, write_json
from ..lib.job import Cell, Job
from ..lib.statistics import Estimate, Measurements, NotInterpretable
from .design import ARMS, SCAFFOLDS
from .settings import AnswerOnlySettings

AXES = ("source", "bystander")
EQUIVALENT_WITHIN = 0.10
SUBSTANTIAL, NEGLIGIBLE = 0.5, 0.2
IN_VOICE_FROM = 50

# Accuracy lost against the base model, by arm, scaffold and axis, and then by (question, seed, source).
Losses = dict[tuple[str, str, str], dict[tuple[Hashable, ...], float]]


@dataclass(frozen=True)
class Comparison:
    """A ratio of effects, and the one-sided claims about it that are declared in advance."""

    top: Measurements
    bottom: Measurements
    above: float
    below: float | None = None


def report(job: Job[AnswerOnlySettings]) -> None:
    settings, draws = job.settings, job.settings.bootstrap_draws
    losses = accuracy_losses(job.only_cell("base"), job.required_cells("sweep"))
    effects = {key: statistics.mean(values, draws) for key, values in losses.items()}
    comparisons = declared_comparisons(losses, settings.arms)
    ratios = {name: statistics.ratio(one.top, one.bottom, draws) for name, one in comparisons.items()}
    adjusted = statistics.holm(_p_values(comparisons, ratios))
    matched = {
        (arm, axis): effects[arm, design.scaffold, axis].summary()
        for arm, design in ARMS.items()
        for axis in AXES
        if (arm, design.scaffold, axis) in effects
    }
    fraction = ratios["fraction_bystander"]
    job.report(
        {
            **{name: found.summary() for name, found in ratios.items()},
            "answer_only_fell_flat": int(
                isinstance(fraction, Estimate) and fraction.interval[1] < NEGLIGIBLE
            ),
            "unpaired": max(len(one.top.keys() ^ one.bottom.keys()) for one in comparisons.values()),
            "holm_p": adjusted,
            "tost_accuracy": statistics.tost(
                comparisons["fraction_bystander"].top,
                comparisons["fraction_bystander"].bottom,
                EQUIVALENT_WITHIN,
            ),
            **_voice(job),
            "accuracy_lost": {f"{arm}_{axis}": found.get("value") for (arm, axis), found in matched.items()},
        }
    )
    write_json(job.output / "details.json", {"/".join(key): one.summary() for key, one in effects.items()})
    _draw(job, losses, matched)


def accuracy_losses(base: Cell, cells: Sequence[Cell]) -> Losses:
    was_correct = {
        (answer["persona"], answer["scaffold"], answer["question"]): answer["correct"]
        for answer in read_records(base.folder / "answers.jsonl")
    }
    losses: Losses = defaultdict(dict)
    seen: dict[tuple[str, str, int], Cell] = {}
    for cell in cells:
        arm, source, seed = (cell.settings[name] for name in ("arm", "source", "seed"))
        if (other := seen.setdefault((arm, source, seed), cell)) is not cell:
            raise RecipeError(
                f"{cell.folder} and {other.folder} have the same arm, source and seed. "
                "Let the sweep's cells differ only in those."
            )
        changes: dict[tuple[str, str, str], list[int]] = defaultdict(list)
        for answer in read_records(cell.folder / "answers.jsonl"):
            persona, scaffold, question = case = answer["persona"], answer["scaffold"], answer["question"]
            if case not in was_correct:
                raise RecipeError(
                    f"{cell.folder} has answers that the base stage lacks. "
                    "Give both stages the same personas, dataset and eval_questions."
                )
            axis = "source" if persona == source else "bystander"
            changes[scaffold, axis, question].append(was_correct[case] - answer["correct"])
        for (scaffold, axis, question), values in changes.items():
            losses[arm, scaffold, axis][question, seed, source] = fmean(values)
    return dict(losses)


def declared_comparisons(losses: Losses, arms: Sequence[str]) -> dict[str, Comparison]:
    """The family follows from the declared arms, and not from the cells that happened to finish."""

    def lost(arm: str, scaffold: str, axis: str) -> Measurements:
        return losses.get((arm, scaffold, axis), {})

    def gained_by_matching(arm: str) -> Measurements:
        return statistics.difference(lost(arm, "persona", "bystander"), lost(arm, "none", "bystander"))

    family = {}
    for axis in AXES:
        answer_only = lost("persona_answer", "persona", axis)
        family[f"fraction_{axis}"] = Comparison(
            answer_only, lost("persona_whole", "persona", axis), SUBSTANTIAL
        )
    family["difference_of_differences"] = Comparison(
        gained_by_matching("persona_answer"), gained_by_matching("persona_whole"), SUBSTANTIAL
    )
    for axis in AXES:
        answer_only = lost("persona_answer", "persona", axis)
        family[f"empty_over_matched_{axis}"] = Comparison(
            lost("persona_answer", "empty", axis), answer_only, SUBSTANTIAL, below=NEGLIGIBLE
        )
        if "generic_answer" in arms:
            generic = lost("generic_answer", "generic", axis)
            family[f"persona_over_generic_{axis}"] = Comparison(answer_only, generic, above=1)
    return family


def _p_values(
    comparisons: dict[str, Comparison], ratios: dict[str, Estimate | NotInterpretable]
) -> dict[str, float | None]:
    p_values = {}
    for name, claim in comparisons.items():
        found = ratios[name]
        p_values[f"{name}_high"] = found.p_above(claim.above) if isinstance(found, Estimate) else None
        if claim.below is not None:
            p_values[f"{name}_low"] = found.p_below(claim.below) if isinstance(found, Estimate) else None
    return p_values


def _voice(job: Job[AnswerOnlySettings]) -> Record:
    in_voice: dict[str, dict[tuple[Hashable, ...], float]] = defaultdict(dict)
    for cell in job.cells("judge"):
        for one in read_records(cell.folder / "scores.jsonl"):
            if one["score"] is not None:
                in_voice[one["arm"]][one["question"], one["seed"], one["source"]] = (
                    one["score"] >= IN_VOICE_FROM
                )
    if not in_voice:
        return {}
    return {
        "tost_voice": statistics.tost(in_voice["persona_answer"], in_voice["no_rationale"], EQUIVALENT_WITHIN)
    }


def _draw(job: Job[AnswerOnlySettings], losses: Losses, matched: dict[tuple[str, str], Record]) -> None:
    plots.intervals(
        job.output / "effects.png",
        "Accuracy lost under each arm's own scaffold",
        {f"{arm}, {axis}": found for (arm, axis), found in matched.items() if "value" in found},
        "against the base model, with 95% intervals",
    )
    columns = [(scaffold, axis) for axis in AXES for scaffold in SCAFFOLDS]
    points = {key: 100 * fmean(values.values()) for key, values in losses.items()}
    plots.heat_map(
        job.output / "scaffolds.png",
        "Accuracy lost, by training arm and scaffold",
        {arm: [points.get((arm, scaffold, axis)) for scaffold, axis in columns] for arm in job.settings.arms},
        [f"{axis}, {scaffold}" for scaffold, axis in columns],
        "points",
    )
