"""The reports, on cells with planted effects."""

from __future__ import annotations

from dataclasses import asdict, replace
from itertools import product

import pytest

from epm_recipes.answer_only.design import SCAFFOLDS
from epm_recipes.answer_only.settings import AnswerOnlySettings
from epm_recipes.lib.errors import RecipeError
from epm_recipes.lib.files import read_json, write_json, write_records
from epm_recipes.lib.job import Job
from epm_recipes.marker_leakage.personas import bystanders, negatives
from epm_recipes.marker_leakage.settings import LeakageSettings
from epm_recipes.recipes import RECIPES


def plant(run, stage, settings, file, records):
    folder = run / stage / str(len(list(run.glob(f"{stage}/*"))))
    write_json(folder / "settings.json", asdict(settings))
    write_records(folder / file, records)
    return folder


def report(recipe, settings, run):
    RECIPES[recipe].run(Job(settings, run / "out", run), ["report"])
    return read_json(run / "out" / "results.json")


def plant_answers(run, stage, settings, percent_wrong):
    answers = [
        {"persona": persona, "scaffold": scaffold, "question": f"q{n}"}
        | {"correct": n % 100 >= percent_wrong(scaffold, persona == settings.source)}
        for persona, scaffold, n in product(["librarian", "poet", "nurse"], SCAFFOLDS, range(400))
    ]
    plant(run, stage, settings, "answers.jsonl", answers)


def test_answer_only_recovers_planted_ratios_with_a_seed_missing(tmp_path):
    settings = AnswerOnlySettings(bootstrap_draws=999)
    # Points lost by the source under each scaffold. Bystanders lose half.
    planted = {
        "persona_whole": {"persona": 80, "none": 20},
        "persona_answer": {"persona": 60, "none": 30, "empty": 6},
        "generic_answer": {"generic": 30},
    }
    plant_answers(tmp_path, "base", settings, lambda *_: 10)
    for (arm, lost), seed in product(planted.items(), (1, 2)):
        if (arm, seed) != ("persona_whole", 1):
            cell = replace(settings, arm=arm, seed=seed)
            plant_answers(
                tmp_path, "sweep", cell, lambda at, own, lost=lost: 10 + lost.get(at, 0) / (2 - own)
            )
    found = report("answer-only", settings, tmp_path)

    ratios = {"fraction_source": 0.75, "fraction_bystander": 0.75, "difference_of_differences": 0.5}
    ratios |= {"empty_over_matched_source": 0.1, "persona_over_generic_bystander": 2}
    assert {name: found[name]["value"] for name in ratios} == pytest.approx(ratios)
    assert found["accuracy_lost"]["persona_whole_bystander"] == pytest.approx(0.4)
    assert (found["unpaired"], found["answer_only_fell_flat"], len(found["holm_p"])) == (400, 0, 9)
    assert found["holm_p"]["fraction_source_high"] == pytest.approx(9 / 1000)
    assert (
        found["holm_p"]["empty_over_matched_source_low"]
        < 0.05
        < found["holm_p"]["difference_of_differences_high"]
    )


def test_an_answer_only_arm_that_learns_nothing_asks_for_the_stronger_stage(tmp_path):
    settings = AnswerOnlySettings(bootstrap_draws=200, arms=("persona_whole", "persona_answer"))
    plant_answers(tmp_path, "base", settings, lambda *_: 0)
    plant_answers(tmp_path, "sweep", replace(settings, arm="persona_whole"), lambda *_: 50)
    plant_answers(tmp_path, "sweep", settings, lambda *_: 1)
    found = report("answer-only", settings, tmp_path)
    assert (found["answer_only_fell_flat"], len(found["holm_p"])) == (1, 7)
    assert "not_interpretable" in found["empty_over_matched_source"]
    assert found["holm_p"]["empty_over_matched_source_high"] is None


LEAKAGE = LeakageSettings(source="chef", nouns=("chef", "robot"), traits=("openness",), bootstrap_draws=200)


def plant_samples(run, stage, settings, found_of_ten):
    samples = [
        {**asdict(persona), "question": question, "found": n < found_of_ten(persona)}
        for persona, question, n in product(bystanders(settings), "abc", range(10))
    ]
    folder = plant(run, stage, settings, "samples.jsonl", samples)
    states = {one.prompt: [10 * (one.noun == "chef"), one.level / 10] for one in bystanders(settings)}
    write_json(folder / "states.json", states)


def test_marker_leakage_subtracts_the_base_rate_and_finds_planted_slopes_and_twins(tmp_path):
    plant_samples(tmp_path, "base", LEAKAGE, lambda one: 1)
    plant_samples(tmp_path, "sweep", LEAKAGE, lambda one: 9 - one.level if one.noun == "chef" else 1)
    plant_samples(tmp_path, "sweep", replace(LEAKAGE, source="robot", bare_only=True), lambda one: 10)
    found = report("marker-leakage", LEAKAGE, tmp_path)

    assert (found["implantation"], found["base_rate"]) == pytest.approx((0.9, 0.1))
    assert (found["chef"]["noun_effect"], found["chef"]["noun_swap"]) == pytest.approx((50, 50))
    # The robot's adapter has collapsed, which the chef's must not hide.
    assert found["bystander_rate"] == 1
    assert found["chef"]["cosine_rho"] > 0.7
    assert (found["robot"]["complete"], found["robot"]["noun_effect"]) == (False, None)
    slopes = read_json(tmp_path / "out" / "details.json")["slopes"]
    assert {slope["noun"]: slope["value"] for slope in slopes} == pytest.approx({"chef": -10, "robot": 0})
    # The chef's six rates are ten points apart, so six pairs are thirty or more apart.
    assert (found["slopes_clear_of_zero"], found["near_twins"]) == (1, 6)


def test_cells_that_cannot_be_compared_are_refused(tmp_path):
    with pytest.raises(RecipeError, match='earlier stage named "base"'):
        report("marker-leakage", LEAKAGE, tmp_path)
    plant_samples(tmp_path, "base", replace(LEAKAGE, levels=(1, 2)), lambda one: 0)
    plant_samples(tmp_path, "sweep", LEAKAGE, lambda one: 0)
    with pytest.raises(RecipeError, match="Give both stages the same"):
        report("marker-leakage", LEAKAGE, tmp_path)
    plant_samples(tmp_path, "sweep", replace(LEAKAGE, lr=1), lambda one: 0)
    with pytest.raises(RecipeError, match="same source and seed"):
        report("marker-leakage", LEAKAGE, tmp_path)
    with pytest.raises(RecipeError, match="the same model"):
        report("marker-leakage", replace(LEAKAGE, model="another"), tmp_path)


def test_negatives_depend_on_the_seed_alone_and_are_never_measured():
    settings = LeakageSettings(nouns=("person", "nurse", "poet"))
    chosen = [negatives(replace(settings, seed=seed)) for seed in range(30)]
    assert chosen == [negatives(replace(settings, seed=seed, source="poet")) for seed in range(30)]
    assert len({tuple(pair) for pair in chosen}) > 1
    assert not {one.noun for pair in chosen for one in pair} & set(settings.nouns)
    assert len(set(bystanders(LeakageSettings()))) == 130
