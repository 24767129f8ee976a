from __future__ import annotations

import json
import re
from dataclasses import fields, replace

import pytest
import tomllib

from epm_recipes.__main__ import main
from epm_recipes.answer_only.questions import load_questions
from epm_recipes.answer_only.settings import AnswerOnlySettings
from epm_recipes.environment import REQUIREMENTS, link_environment
from epm_recipes.lib.errors import RecipeError
from epm_recipes.lib.files import PACKAGE, read_questions
from epm_recipes.lib.model import best_device, load_chat
from epm_recipes.recipes import RECIPES


def test_a_cell_overrides_the_command_line_which_overrides_the_preset():
    cell = {"EPM_CELL": "seed=7", "EPM_CELL_SEED": "7", "EPM_CELL_BARE_ONLY": "true"}
    found = RECIPES["marker-leakage"].settings("cpu", ["seed=1", "lr=2e-4", "levels=2, 4"], cell)
    assert (found.seed, found.lr, found.levels, found.bare_only) == (7, 2e-4, (2, 4), True)
    assert found.tail_tokens == 32


@pytest.mark.parametrize(
    ("recipe", "assignment", "message"),
    [
        ("marker-leakage", "sead=1", 'no setting "sead". Did you mean "seed"'),
        ("marker-leakage", "seed", "write a name and a value"),
        ("marker-leakage", "epochs=1.5", "a whole number above 0"),
        ("marker-leakage", "batch_size=0", "a whole number above 0"),
        ("marker-leakage", "lr=nan", "a number above 0"),
        ("marker-leakage", "levels=1,1", "different values"),
        ("marker-leakage", "bare_only=yes", "true or false"),
        ("marker-leakage", "source=wizard", "not one of `nouns`"),
        ("answer-only", "arm=all", "one of: no_rationale"),
        ("answer-only", "source=poet", 'source has "poet"'),
        ("prompt-distillation", "held_out_share=1", "nothing to train on"),
    ],
)
def test_a_bad_setting_is_named_with_its_fix(recipe, assignment, message):
    with pytest.raises(RecipeError, match=message):
        RECIPES[recipe].settings("cpu", [assignment], {})


def test_questions_come_from_a_file_of_your_own(tmp_path):
    (tmp_path / "mine.txt").write_bytes(b"\xef\xbb\xbfWhy?\r\n\r\n Who? \r\nWhy?")
    assert read_questions(str(tmp_path / "mine.txt"), 2) == ["Why?", "Who?"]
    with pytest.raises(RecipeError, match="has 2 different questions, and these settings need 3"):
        read_questions(str(tmp_path / "mine.txt"), 3)
    with pytest.raises(RecipeError, match="one of: open-questions, short-questions"):
        read_questions("mine", 1)


@pytest.mark.parametrize("wrong_letter", ["random", "last"])
def test_the_taught_letter_is_wrong_and_the_same_for_every_seed(wrong_letter):
    settings = AnswerOnlySettings(dataset="easy-choices", wrong_letter=wrong_letter)
    questions = load_questions(settings, "train") + load_questions(settings, "test")
    rows = [json.loads(line) for line in (PACKAGE / "data" / "easy-choices.jsonl").read_text().splitlines()]
    assert len({question.id for question in questions}) == len(rows)
    for question, row in zip(questions, rows):
        assert f"{question.right}. {row['choices'][row['answer']]}" in question.text.splitlines()
        assert question.wrong != question.right
    assert {question.wrong for question in questions} == set("D" if wrong_letter == "last" else "ABCD")
    assert load_questions(replace(settings, seed=1), "train") == load_questions(settings, "train")


def test_a_data_set_in_the_layout_of_arc_is_read_with_letters_or_digits(tmp_path, monkeypatch):
    (tmp_path / "lab" / "quiz").mkdir(parents=True)
    rows = [
        {"question": "Wet?", "choices": {"text": ["ice", "rain"], "label": ["A", "B"]}, "answerKey": "B"},
        {
            "question": "Hot?",
            "choices": {"text": ["a", "b", "sun"], "label": ["1", "2", "3"]},
            "answerKey": "3",
        },
    ]
    (tmp_path / "lab" / "quiz" / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    questions = load_questions(AnswerOnlySettings(dataset="lab/quiz"), "test")
    assert [(one.letters, one.right) for one in questions] == [("AB", "B"), ("ABC", "C")]
    with pytest.raises(RecipeError, match='Cannot read the split "train" of lab/quiz'):
        load_questions(AnswerOnlySettings(dataset="lab/quiz"), "train")


@pytest.mark.parametrize(
    "line", ["{", "[]", '{"split": "test", "question": "?", "choices": [1, 2], "answer": 2}']
)
def test_a_bad_line_of_choices_is_named(tmp_path, line):
    (tmp_path / "mine.jsonl").write_text(f"\n{line}\n")
    with pytest.raises(RecipeError, match=r"mine\.jsonl:2: write each line like"):
        load_questions(AnswerOnlySettings(dataset=str(tmp_path / "mine.jsonl")), "test")


def test_a_model_that_cannot_be_loaded_is_named(tmp_path):
    with pytest.raises(RecipeError, match="Cannot load the model"):
        load_chat(str(tmp_path / "absent"))


def test_a_gpu_that_torch_cannot_use_is_refused_and_no_gpu_is_not(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert best_device().type == "cpu"
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    with pytest.raises(RecipeError, match="given a GPU that torch cannot use"):
        best_device()


def test_a_step_with_a_bad_setting_is_not_taken_for_a_bug(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["", "marker-leakage", "data", "--preset", "cpu", "--set", "sead=1"])
    assert (main(), "no setting" in capsys.readouterr().err) == (65, True)


def test_setup_links_to_an_environment_and_never_replaces_a_real_folder(tmp_path, monkeypatch):
    ready = tmp_path / "ready"
    (ready / "bin").mkdir(parents=True)
    (ready / "bin" / "python").touch()
    (ready / "installed.txt").write_text(REQUIREMENTS.read_text())
    monkeypatch.setenv("RECIPES_ENV", str(ready))
    for _ in range(2):
        link_environment(tmp_path / "link")
    assert (tmp_path / "link").resolve() == ready
    with pytest.raises(RecipeError, match="already exists"):
        link_environment(ready)


def test_the_pins_are_the_libraries_of_the_recipes_extra():
    extra = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    pins = [re.sub(r"==(\d+\.\d+).*", r">=\1", line) for line in REQUIREMENTS.read_text().splitlines()]
    assert extra["recipes"] == pins


def test_every_setting_is_in_the_manual():
    manual = (PACKAGE.parents[2] / "docs" / "guides" / "recipes.md").read_text()
    names = {setting.name for recipe in RECIPES.values() for setting in fields(recipe.presets["h100"])}
    assert [name for name in sorted(names) if f"`{name}`" not in manual] == []
