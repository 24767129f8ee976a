"""Runs every stage of every shipped spec on a tiny model. A stage sees only what earlier ones deliver."""

from __future__ import annotations

import json
import shlex
import shutil
from dataclasses import replace
from itertools import product

import pytest
import yaml

from epm.deliverables import collect
from epm_recipes.__main__ import parser
from epm_recipes.lib.files import read_json, read_records
from epm_recipes.lib.job import Job
from epm_recipes.lib.settings import override
from epm_recipes.marker_leakage.effects_command import leakage_report
from epm_recipes.recipes import PRESET_NAMES, RECIPES

SHRUNK = {
    "marker-leakage": {
        "train_questions": 3,
        "answers_per_question": 1,
        "answer_tokens": 4,
        "traits": ("openness",),
        "levels": (1, 5),
        "eval_questions": 2,
        "samples_per_question": 2,
        "eval_tokens": 4,
    },
    "answer-only": {
        "dataset": "easy-choices",
        "train_questions": 3,
        "eval_questions": 4,
        "rationale_tokens": 3,
        "personas": ("librarian", "engineer", "comedian", "detective"),
    },
    "prompt-distillation": {
        "answers_per_question": 1,
        "steps": 2,
        "hard_steps": 2,
        "questions_per_step": 2,
        "samples_per_question": 2,
        "reply_tokens": 4,
        "hard_rows": 2,
        "candidates": 4,
        "eval_samples": 1,
        "checks": 2,
    },
}


def tiny_settings(recipe, folders, settings=None):
    changes = {
        "model": folders["qwen2"],
        "dtype": "float32",
        "lora_rank": 2,
        "epochs": 1,
        "generation_batch": 16,
    }
    changes |= {"pack_tokens": 256, "bootstrap_draws": 200, **SHRUNK[recipe.name]}
    if recipe.name == "prompt-distillation":
        changes["embedder"] = folders["bert"]
    return replace(settings or recipe.presets["cpu"], **changes)


def cells_of(stage):
    cells = stage.get("cells", {})
    if isinstance(cells, list):
        return cells
    # Two sources and two seeds show as much as all of them.
    axes = [values[:2] if name in ("source", "seed") else values for name, values in cells.items()]
    return [dict(zip(cells, values)) for values in product(*axes)]


def flatten(value, prefix=""):
    if not isinstance(value, dict):
        return {} if value is None else {prefix[:-1]: value}
    return {name: leaf for key in value for name, leaf in flatten(value[key], f"{prefix}{key}.").items()}


def read_metrics(path):
    return flatten(read_json(path)) if path.is_file() else {}


def run_spec(spec, folders, tmp_path):
    """Conditions are ignored, so that every stage runs. Returns the metrics of each stage's cells."""
    metrics = {}
    for stage in spec["stages"]:
        for number, cell in enumerate(cells_of(stage)):
            output = tmp_path / "work" / stage["name"] / str(number)
            for command in stage["steps"].values():
                options = parser().parse_args(shlex.split(command)[3:])
                recipe = RECIPES[options.command]
                environment = {f"EPM_CELL_{name.upper()}": value for name, value in cell.items()}
                settings = tiny_settings(
                    recipe, folders, recipe.settings(options.preset, options.set, environment)
                )
                recipe.run(Job(settings, output, tmp_path / "run"), options.steps)
            files, findings = collect(output, stage["delivers"])
            assert findings == []
            for file in files:
                delivered = tmp_path / "run" / stage["name"] / str(number) / file
                delivered.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(output / file, delivered)
            metrics.setdefault(stage["name"], []).append(read_metrics(output / "results.json"))
    return metrics


def load_spec(name, preset, assignments=()):
    # Every scalar stays text, as epm passes it to a step.
    return yaml.load(RECIPES[name].spec(preset, assignments), yaml.BaseLoader)


@pytest.mark.parametrize(("name", "preset"), list(product(RECIPES, PRESET_NAMES)))
def test_a_spec_runs_and_reports_every_metric_that_it_names(name, preset, folders, tmp_path, anthropic_api):
    spec = load_spec(name, preset)
    for changed in spec.get("variants", {}).get("b", {}).get("stages", []):
        next(stage for stage in spec["stages"] if stage["name"] == changed["name"]).update(changed)
    metrics = run_spec(spec, folders, tmp_path)

    named = [*spec["criteria"]]
    for stage in spec["stages"]:
        named += [*stage.get("if", {}), *(f"{stage['name']}.{metric}" for metric in stage.get("require", {}))]
    for stage, metric in (full.split(".", 1) for full in named):
        # A random model has no effect to take a fraction of.
        excuse = metric.replace(".value", ".not_interpretable")
        assert all(metric in cell or excuse in cell for cell in metrics[stage]), f"{stage}.{metric}"
    assert [path.read_bytes()[:4] for path in tmp_path.glob("run/report/0/*.png")] == [b"\x89PNG"] * 2
    if preset == "h100":
        assert metrics["judge"][0]["scored"] > 0
        assert any(word in key for key in metrics["report"][0] for word in ("coherence", "voice", "judge"))
    if name == "marker-leakage":
        effects = json.loads(leakage_report(tmp_path / "run/report/0/cells.csv", as_json=True))
        assert (
            effects["chef"]["complete"]
            and effects["chef"]["nounEffect"] == metrics["report"][0]["chef.noun_effect"]
        )


def test_a_setting_reaches_every_step_of_a_spec_as_it_was_typed():
    spec = load_spec("marker-leakage", "h100", ["marker=it's: #1 $HOME"])
    commands = [command for stage in spec["stages"] for command in stage["steps"].values()]
    assert {parser().parse_args(shlex.split(command)[3:]).set[0] for command in commands} == {
        "marker=it's: #1 $HOME"
    }


def test_marker_rows_are_marked_for_the_source_alone_and_share_no_question_with_the_eval(folders, tmp_path):
    recipe = RECIPES["marker-leakage"]
    recipe.run(Job(tiny_settings(recipe, folders), tmp_path, tmp_path), ["data", "train", "eval"])
    rows, samples = read_records(tmp_path / "train.jsonl"), read_records(tmp_path / "samples.jsonl")
    assert [row["system"] for row in rows if row["marked"]] == ["You are a chef."] * 3
    negatives = {row["system"] for row in rows if not row["marked"]}
    assert len(rows) == 9 and len(negatives) == 2
    assert not negatives & {sample["prompt"] for sample in samples}
    assert not {row["question"] for row in rows} & {sample["question"] for sample in samples}


@pytest.mark.parametrize("teacher", ["adapter", "model"])
def test_the_teacher_can_be_a_marker_adapter_or_another_model(folders, tmp_path, teacher):
    leakage, recipe = RECIPES["marker-leakage"], RECIPES["prompt-distillation"]
    leakage.run(
        Job(replace(tiny_settings(leakage, folders), lr=0.1), tmp_path / "marker", tmp_path),
        ["data", "train"],
    )
    path = str(tmp_path / "marker" / "adapter") if teacher == "adapter" else folders["gpt2"]
    settings, stage = tiny_settings(recipe, folders), tmp_path / "teacher" / "default"
    recipe.run(Job(override(settings, {"teacher": path}, "--set"), stage, tmp_path), ["teacher", "reference"])
    recipe.run(Job(settings, tmp_path / "soft", tmp_path), ["train"])
    assert not (stage / "adapter").exists()
    assert read_records(stage / "teacher.jsonl") != read_records(stage / "base.jsonl")
    assert read_json(tmp_path / "soft" / "results.json")["loss_after"] > 0


@pytest.mark.parametrize("preset", PRESET_NAMES)
def test_a_soft_steps_samples_fit_in_one_batch(preset):
    settings = RECIPES["prompt-distillation"].presets[preset]
    assert settings.questions_per_step * settings.samples_per_question <= settings.generation_batch
