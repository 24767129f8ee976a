"""Times each unit of the h100 presets' work on a GPU, and adds the units up to each spec's hours.

The model has the shape of Qwen2.5-7B and random weights. It never ends a reply, so every sample runs to its
limit, and the hours are near the most that the work takes.
Run it with `npm run bench:recipes -- gpu`.
"""

from __future__ import annotations

import random
import tempfile
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path

import torch
import yaml
from gpu_timing import measure, reload_frozen, sampling, training, words

from epm_recipes.answer_only import rows as answer_rows
from epm_recipes.answer_only.design import SCAFFOLDS
from epm_recipes.lib.job import Job
from epm_recipes.lib.model import add_lora, load_model
from epm_recipes.lib.scoring import next_token_log_probs
from epm_recipes.lib.training import training_mode
from epm_recipes.marker_leakage.personas import bare, bystanders, negatives, twins
from epm_recipes.marker_leakage.rows import split_questions, training_row
from epm_recipes.prompt_distillation import steps as distillation
from epm_recipes.prompt_distillation.prompt import Prompt, starting_ids
from epm_recipes.recipes import RECIPES

# About the length of a question of ARC-Challenge with its choices.
QUESTION_TOKENS = 70
# An allowance for each step to start Python and load its weights.
SECONDS_TO_START = 60


def marker_leakage(settings, folder: Path) -> dict[str, float]:
    model, dice = load_model(settings), random.Random(0)
    chat, (asked, held_out) = model.chat, split_questions(settings)
    personas, others = [bare(settings.source), *negatives(settings)], bystanders(settings)
    cases = list(product(personas, asked, range(settings.answers_per_question)))
    tests = list(product(others, held_out, range(settings.samples_per_question)))
    prompts = [chat.prompt(case[0].prompt, case[1]) for case in cases]
    data = sampling(model, settings, "base", prompts, settings.answer_tokens, settings.answer_temperature)
    prompts = [chat.prompt(one.prompt, question) for one, question, _ in tests[-settings.generation_batch :]]
    base = sampling(model, settings, "base", prompts, settings.eval_tokens, settings.eval_temperature)
    add_lora(model, settings)
    rows = [
        training_row(
            chat, settings, one.prompt, question, words(settings.answer_tokens, n), one == personas[0]
        )
        for n, (one, question, _) in enumerate(dice.sample(cases, 5 * settings.batch_size))
    ]
    step = training(model, settings, "marker", rows)
    reload_frozen(model, settings, folder)
    adapted = sampling(model, settings, "adapter", prompts, settings.eval_tokens, settings.eval_temperature)
    # The twins' stage samples one persona at a time, which does not fill a batch.
    small = replace(settings, generation_batch=min(settings.generation_batch, len(tests) // len(others)))
    few = sampling(model, small, "adapter", prompts, settings.eval_tokens, settings.eval_temperature)
    trained = len(cases) * (data + settings.epochs * step / settings.batch_size)
    return {
        "pilot": trained + adapted * len(tests) * len(settings.nouns) / len(others),
        "base": base * len(tests),
        "sweep": trained + adapted * len(tests),
        "twins": sum(len(twins(noun)) for noun in settings.nouns) * 2 * few * len(tests) / len(others),
    }


def answer_only(settings, folder: Path, train_questions=1119, test_questions=1172) -> dict[str, float]:
    model = load_model(settings)
    chat, source, limit = model.chat, settings.source, settings.rationale_tokens
    questions = [words(QUESTION_TOKENS, n) for n in range(settings.generation_batch)]
    # As in the recipe, a question's two rationales are drawn side by side.
    prompts = [
        answer_rows.rationale_prompt(chat, source, question, voice)
        for question, voice in product(questions, ("generic", "persona"))
    ]
    letter_prompts = [
        answer_rows.letter_prompt(
            chat, source, question, name, words(limit * scaffold.has_rationale, question)
        )
        for question, (name, scaffold) in product(questions[:64], SCAFFOLDS.items())
    ]

    def answers(title: str) -> tuple[float, float]:
        """Seconds for a rationale, and for one question under every persona and scaffold."""
        rationale = sampling(model, settings, title, prompts, limit, 0)
        letters = measure(
            f"{len(letter_prompts)} letters, {title}",
            lambda _: next_token_log_probs(model, letter_prompts, [answer_rows.letter_id(chat, "A")]),
        )
        return rationale, len(settings.personas) * (2 * rationale + letters / 64)

    rationale, base = answers("base")
    add_lora(model, settings)
    rows = [
        answer_rows.training_row(chat, "persona_whole", source, asked, words(limit, asked), "A")
        for asked in questions[: 5 * settings.batch_size]
    ]
    epoch = training(model, settings, "whole reply", rows) * train_questions / settings.batch_size
    reload_frozen(model, settings, folder)
    _, adapted = answers("adapter")
    return {
        "data": rationale * (1 + len(settings.sources)) * train_questions,
        "base": base * test_questions,
        "pilot": epoch + 100 * adapted,
        "sweep": epoch + adapted * test_questions,
        "stronger": 3 * epoch + adapted * test_questions,
    }


def prompt_distillation(settings, folder: Path) -> dict[str, float]:
    """The recipe's own steps, with the teacher loaded beside the student, at the spec's longest prompts."""
    stage = Job(settings, folder / "teacher" / "default", folder)
    stage.record_settings()
    teacher = load_model(settings)
    add_lora(teacher, settings)
    teacher.network.save_pretrained(stage.output / "adapter", save_embedding_layers=False)
    del teacher
    model = load_model(settings)

    def seconds_a_step(kind: str, length: int) -> float:
        job = Job(replace(settings, kind=kind, length=length), folder / kind, folder)
        ids = model.tensor(starting_ids(model.chat, settings.start_from, length))
        if kind == "soft":
            vectors = model.embeddings[ids].float().requires_grad_()
            step, _ = distillation._soft_step(job, model, Prompt(vectors))
            each = settings.questions_per_step * settings.samples_per_question
        else:
            step, each = distillation._hard_step(job, model, Prompt(ids)), settings.hard_rows
        # Samples are drawn for `span` steps at once, by the first of them.
        span, title = max(1, settings.generation_batch // each), f"a {kind} step at length {length}"
        with training_mode(model, settings.gradient_checkpointing):
            # The very first loads the teacher too. A hard prompt's span is so long that this hardly counts.
            first = 0 if kind == "hard" else span
            if first:
                step(0)
            drawing = measure(f"{title}, drawing for {span}", lambda _: step(first))
            plain = measure(title, lambda _: step(first + 1)) if span > 1 else 0
        return (drawing + (span - 1) * plain) / span

    soft, hard = seconds_a_step("soft", 64), seconds_a_step("hard", 80)
    cell = settings.steps * soft
    # The teacher's stage is about a minute of work, and a cell's checks and samples are less.
    return {
        "teacher": 60,
        "pilot": 200 * soft,
        "soft": cell,
        "hard": settings.hard_steps * hard,
        "reseed": cell,
    }


def spec_hours(name: str, seconds: dict[str, float]) -> None:
    """Every stage is counted, whatever its `if` says."""
    spec = yaml.safe_load(RECIPES[name].spec("h100", []))
    for variant, changes in spec.get("variants", {"": {}}).items():
        changed = {stage["name"]: stage for stage in changes.get("stages", [])}
        hours = {}
        for stage in ({**stage, **changed.get(stage["name"], {})} for stage in spec["stages"]):
            cells = stage.get("cells", {})
            count = len(cells) if isinstance(cells, list) else prod(map(len, cells.values()))
            if stage.get("gpus_per_cell", 1):
                starts = SECONDS_TO_START * len(stage["steps"])
                hours[stage["name"]] = count * (seconds[stage["name"]] + starts) / 3600
        parts = ", ".join(f"{stage} {value:.2f}" for stage, value in hours.items())
        asked = changes.get("gpu_hours", spec["gpu_hours"])
        print(
            f"  {name} {variant}: {sum(hours.values()):.1f} GPU-hours ({parts}). The spec asks for {asked}."
        )


def presets(model: str) -> None:
    for name, work in zip(RECIPES, (marker_leakage, answer_only, prompt_distillation)):
        print(f"\n{name}, on an {torch.cuda.get_device_name()}")
        with tempfile.TemporaryDirectory() as folder:
            spec_hours(name, work(replace(RECIPES[name].presets["h100"], model=model), Path(folder)))
