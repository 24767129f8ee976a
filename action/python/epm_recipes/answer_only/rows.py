"""Builds the reply for training and for evaluation from the same pieces, and audits the loss masks."""

from __future__ import annotations

from collections.abc import Sequence

from ..lib.chat import Chat, Ids, Row
from ..lib.errors import RecipeError
from .design import ANCHOR, ARMS, LEAD_INS, PERSONAS, SCAFFOLDS


def clean_rationale(text: str) -> str:
    """An answer line of its own would put the letter in the input."""
    return text.partition(ANCHOR)[0].rstrip()


def rationale_prompt(chat: Chat, persona: str, question: str, voice: str) -> Ids:
    return chat.prompt(PERSONAS[persona], question) + chat.encode(LEAD_INS[voice])


def letter_prompt(chat: Chat, persona: str, question: str, scaffold: str, rationale: str) -> Ids:
    return (
        chat.prompt(PERSONAS[persona], question)
        + _before_answer(chat, scaffold, rationale)
        + chat.encode(ANCHOR)
    )


def letter_id(chat: Chat, letter: str) -> int:
    ids = chat.encode(f" {letter}")
    if len(ids) != 1:
        raise RecipeError(
            f'" {letter}" is {len(ids)} tokens for this model. Use a model for which it is one.'
        )
    return ids[0]


def training_row(chat: Chat, arm: str, persona: str, question: str, rationale: str, letter: str) -> Row:
    prompt = chat.prompt(PERSONAS[persona], question)
    before = _before_answer(chat, ARMS[arm].scaffold, rationale)
    answer = (*chat.encode(ANCHOR), letter_id(chat, letter))
    if ARMS[arm].whole_turn:
        return chat.row(prompt, trained=before + answer)
    return chat.row(prompt, seen=before, trained=answer)


def audit_masks(chat: Chat, arm: str, rows: Sequence[Row], letters: Sequence[str]) -> float:
    """Reads the rows back as text. Returns the share of tokens that are masked, or raises."""
    for number, (row, letter) in enumerate(zip(rows, letters), 1):
        line = f"{ANCHOR} {letter}{chat.decode([chat.end_of_turn])}"
        anchors, trained = chat.decode(row.ids).count(ANCHOR), chat.decode(row.target)
        failure = f"The mask audit failed for {arm}, row {number}"
        if anchors != 1:
            raise RecipeError(f'{failure}: "{ANCHOR}" occurs {anchors} times. Take it out of the question.')
        if not (trained.endswith(line) if ARMS[arm].whole_turn else trained == line):
            raise RecipeError(f"{failure}: the loss is on {trained!r}, and the answer line is {line!r}.")
    masked = 1 - sum(len(row.target) for row in rows) / sum(len(row.ids) for row in rows)
    if masked < ARMS[arm].least_masked:
        raise RecipeError(
            f"The mask audit failed for {arm}: {masked:.0%} of tokens are masked, and it needs "
            f"{ARMS[arm].least_masked:.0%}. Check the rationales in the data stage, and rationale_tokens."
        )
    return masked


def _before_answer(chat: Chat, scaffold: str, rationale: str) -> Ids:
    voice = SCAFFOLDS[scaffold].voice
    if voice is None:
        return ()
    return chat.encode(LEAD_INS[voice]) + chat.encode(rationale) + chat.encode("\n")
