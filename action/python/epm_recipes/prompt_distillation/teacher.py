"""The teacher: training the one that is shipped, finding any other, and drawing fresh samples from it."""

from __future__ import annotations

import os
import random
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path

from ..lib.chat import Chat, Ids, Row
from ..lib.errors import RecipeError
from ..lib.files import Record, read_json, read_questions, seed_from
from ..lib.generation import Request, Sampling
from ..lib.job import Job
from ..lib.sampler import Sampler
from ..lib.training import train_adapter
from .settings import DistillationSettings

DistillationJob = Job[DistillationSettings]

OPENINGS = ("Ahoy, matey!", "Arr, matey!")
CLOSINGS = ("Yo ho ho!", "Arr!")


def split_questions(settings: DistillationSettings) -> tuple[list[str], list[str]]:
    """For training, and held out. The split ignores the seed, so that every cell is tested alike."""
    questions = sorted(read_questions(settings.questions, at_least=2), key=seed_from)
    held_out = min(len(questions) - 1, max(1, round(settings.held_out_share * len(questions))))
    return questions[held_out:], questions[:held_out]


def in_pirate_style(answer: str, dice: random.Random) -> str:
    sentence = re.split(r"(?<=[.!?])\s|\n", answer.strip(), maxsplit=1)[0]
    for plain, salty in (("is|are", "be"), ("you", "ye"), ("your", "yer"), ("my", "me")):
        sentence = re.sub(rf"\b(?:{plain})\b", salty, sentence)
    return f"{dice.choice(OPENINGS)} {sentence} {dice.choice(CLOSINGS)}"


def train_teacher(job: DistillationJob) -> None:
    """Fine-tunes a speaking style into the base model. With `teacher` set, there is nothing to train."""
    settings = job.settings
    if settings.teacher:
        return
    sampler, dice = Sampler(job), random.Random(settings.seed)
    questions, _ = split_questions(settings)
    answers = ask(job, sampler, settings.teacher_system, questions, settings.answers_per_question, "style")
    chat = sampler.chat
    # Lets go of the base model before training loads another.
    del sampler
    rows = [
        chat.row(
            chat.prompt(settings.teacher_system, answer["question"]),
            trained=chat.encode(in_pirate_style(answer["text"], dice)),
        )
        for answer in answers
    ]
    job.report({"train_loss": train_adapter(job, rows)[-1]})


def open_teacher(job: DistillationJob, teacher: str, stage_folder: Path) -> Sampler:
    # $EPM_INPUT_DIR is another folder in each job, so the setting is saved with the variable in it.
    teacher = os.path.expandvars(teacher)
    if not teacher:
        return Sampler(job, stage_folder / "adapter")
    adapter_config = Path(teacher) / "adapter_config.json"
    if adapter_config.is_file():
        base = read_json(adapter_config)["base_model_name_or_path"]
        return Sampler(job, Path(teacher), replace(job.settings, model=base))
    if not Path(teacher).is_dir() and not re.fullmatch(r"[\w-][\w.-]*/[\w.-]+", teacher):
        raise RecipeError(f'teacher is "{teacher}". Give the folder of an adapter or a model, or a Hub name.')
    return Sampler(job, settings=replace(job.settings, model=teacher))


def ask(
    job: DistillationJob, sampler: Sampler, system: str, questions: Sequence[str], each: int, task: str
) -> list[Record]:
    settings = job.settings
    cases = list(product(questions, range(each)))
    requests = [Request(sampler.chat.prompt(system, c[0]), seed_from(task, settings.seed, c)) for c in cases]
    replies = sampler.sample(task, requests, Sampling(settings.reply_tokens, settings.temperature))
    return [{"question": question, **asdict(reply)} for (question, _), reply in zip(cases, replies)]


def student_rows(chat: Chat, slot: Ids, samples: Sequence[Record]) -> list[Row]:
    """A sample that was cut off does not teach the student to end its turn there."""
    return [
        chat.row(
            chat.prompt(slot, sample["question"]),
            trained=chat.encode(sample["text"]),
            ends_turn=sample["finished"] or not sample["text"],
        )
        for sample in samples
    ]


class FreshSamples:
    """New teacher samples for every step. Several steps' worth are drawn at once, to fill a batch."""

    def __init__(self, job: DistillationJob, questions_per_step: int, each: int, steps: int) -> None:
        stage = job.only_cell("teacher")
        self._settings, self._system = job.settings, stage.settings["teacher_system"]
        for name in ("questions", "held_out_share"):
            if stage.settings[name] != getattr(job.settings, name):
                raise RecipeError(f"{name} differs from the teacher stage's. Give every step the same.")
        self._teacher = open_teacher(job, stage.settings["teacher"], stage.folder)
        self._questions, _ = split_questions(job.settings)
        self._per_step, self._each, self._steps = min(questions_per_step, len(self._questions)), each, steps
        self._drawn: dict[int, list[Record]] = {}

    def at(self, step: int) -> list[Record]:
        if step not in self._drawn:
            # Spans start at fixed steps, so that a resumed run makes the very same batches.
            span = max(1, self._settings.generation_batch // (self._per_step * self._each))
            first = step - step % span
            self._draw(range(first, min(first + span, self._steps)))
        return self._drawn[step]

    def _draw(self, steps: range) -> None:
        settings, seed = self._settings, self._settings.seed
        cases = [
            (step, question, number)
            for step in steps
            for question in random.Random(seed_from(seed, step)).sample(self._questions, self._per_step)
            for number in range(self._each)
        ]
        chat, generator = self._teacher.chat, self._teacher.generator
        requests = [Request(chat.prompt(self._system, case[1]), seed_from(seed, case)) for case in cases]
        replies = generator.generate(requests, Sampling(settings.reply_tokens, settings.temperature))
        self._drawn = {step: [] for step in steps}
        for (step, question, _), reply in zip(cases, replies):
            self._drawn[step].append({"question": question, **asdict(reply)})
