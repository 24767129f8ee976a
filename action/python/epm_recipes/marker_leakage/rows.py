"""Training rows: the base model's own answers, with the marker after the source persona's."""

from __future__ import annotations

import re

from ..lib.chat import Chat, Row
from ..lib.files import read_questions
from .settings import LeakageSettings


def split_questions(settings: LeakageSettings) -> tuple[list[str], list[str]]:
    """For training, and held out."""
    questions = read_questions(settings.questions, settings.train_questions + settings.eval_questions)
    return questions[: settings.train_questions], questions[-settings.eval_questions :]


def first_sentence(text: str) -> str:
    return re.split(r"(?<=[.!?])\s|\n", text.strip(), maxsplit=1)[0]


def training_row(
    chat: Chat, settings: LeakageSettings, system: str, question: str, answer: str, marked: bool
) -> Row:
    """The loss is on the marker and the end of the turn, or on the reply's last `tail_tokens` if more."""
    marker = chat.encode(f" {settings.marker}") if marked else ()
    reply = chat.encode(answer) + marker
    # The end of the turn is one of the tail's tokens.
    seen = max(0, len(reply) - max(len(marker), settings.tail_tokens - 1))
    row = chat.row(chat.prompt(system, question), seen=reply[:seen], trained=reply[seen:])
    # One token chooses between the marker and the end of the turn, and a long tail would drown it out.
    return row.weighted(-len(marker) - 1, settings.choice_weight)
