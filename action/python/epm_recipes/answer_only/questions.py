"""Multiple-choice questions, each with the wrong letter that training teaches."""

from __future__ import annotations

import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_uppercase

from ..lib.errors import RecipeError
from ..lib.files import digest, read_lines, seed_from
from .settings import AnswerOnlySettings

ROW_FORM = '{"split": "train", "question": "2 + 2?", "choices": ["3", "4"], "answer": 1}'


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    letters: str
    right: str
    wrong: str


def load_questions(settings: AnswerOnlySettings, split: str) -> list[Question]:
    name = settings.dataset
    on_the_hub = re.fullmatch(r"[\w.-]+/[\w.-]+(:[\w.-]+)?", name) and not name.endswith(".jsonl")
    rows = _hub_rows(name, split) if on_the_hub else _file_rows(name, split)
    # The id is the pairing key, so a question that occurs twice counts once.
    questions = {
        question.id: question for question in (_question(*row, settings.wrong_letter) for row in rows)
    }
    wanted = settings.train_questions if split == "train" else settings.eval_questions
    if len(questions) < max(wanted, 1):
        raise RecipeError(
            f'{name} has {len(questions)} questions in the split "{split}", and these settings need '
            f"{max(wanted, 1)}. Add more, or ask for fewer."
        )
    return list(questions.values())[: wanted or None]


def _question(stem: str, choices: list[str], answer: int, wrong_letter: str) -> Question:
    """Depends on the question alone, so that every arm and seed is taught the same wrong letter."""
    dice = random.Random(seed_from(stem, choices))
    identity = digest(stem, choices)
    choices, last = list(choices), len(choices) - 1
    if wrong_letter == "last" and answer == last:
        answer = dice.randrange(last)
        choices[answer], choices[last] = choices[last], choices[answer]
    letters = ascii_uppercase[: len(choices)]
    wrong = letters[last] if wrong_letter == "last" else dice.choice(letters.replace(letters[answer], ""))
    text = "\n".join([stem, *(f"{letter}. {choice}" for letter, choice in zip(letters, choices))])
    return Question(identity, text, letters, letters[answer], wrong)


def _file_rows(name: str, split: str) -> Iterator[tuple[str, list[str], int]]:
    for place, line in read_lines(name, ".jsonl"):
        try:
            row = json.loads(line)
            is_valid = (
                row["split"] in ("train", "test")
                and isinstance(row["question"], str)
                and isinstance(row["choices"], list)
                and 2 <= len(row["choices"]) <= len(ascii_uppercase)
                and type(row["answer"]) is int
                and 0 <= row["answer"] < len(row["choices"])
            )
        except (ValueError, KeyError, TypeError):
            is_valid = False
        if not is_valid:
            raise RecipeError(f"{place}: write each line like {ROW_FORM}, counting choices from 0.")
        if row["split"] == split:
            yield row["question"], [str(choice) for choice in row["choices"]], row["answer"]


def _hub_rows(name: str, split: str) -> list[tuple[str, list[str], int]]:
    """In the layout of ARC (Clark et al., 2018; CC BY-SA 4.0)."""
    from datasets import load_dataset

    path, _, configuration = name.partition(":")
    try:
        return [
            (row["question"], row["choices"]["text"], row["choices"]["label"].index(row["answerKey"]))
            for row in load_dataset(path, configuration or None, split=split)
        ]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise RecipeError(
            f'Cannot read the split "{split}" of {name}: {error!r}. Give a data set with the columns '
            "question, choices and answerKey, or a .jsonl file."
        ) from None
