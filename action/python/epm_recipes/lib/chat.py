"""Chats as token ids, with exact loss masks.

A reply is tokenised piece by piece, and never as a whole. So no token straddles the edge of the loss, and
a training row starts with exactly the ids that generation is given.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .errors import RecipeError

Ids = tuple[int, ...]

PLAIN_TEMPLATE = (
    "{% for message in messages %}{{ message.role | capitalize }}:\n{{ message.content }}"
    "{{ eos_token if message.role == 'assistant' else '' }}\n{% endfor %}"
    "{% if add_generation_prompt %}Assistant:\n{% endif %}"
)
_HOLE = "EPM-RECIPES-HOLE"


def slot_ids(length: int) -> Ids:
    """Stands for a soft prompt: the id -1 is its first vector, -2 its second, and so on."""
    return tuple(range(-1, -length - 1, -1))


@dataclass(frozen=True)
class Row:
    ids: Ids
    # How many times each token counts in the loss: 0 or 1, unless it is weighted.
    in_loss: tuple[int, ...]

    @classmethod
    def of(cls, context: Sequence[int], target: Sequence[int] = ()) -> Row:
        return cls((*context, *target), (0,) * len(context) + (1,) * len(target))

    def weighted(self, place: int, weight: int) -> Row:
        in_loss = list(self.in_loss)
        in_loss[place] = weight
        return Row(self.ids, tuple(in_loss))

    @property
    def target(self) -> Ids:
        return tuple(token for token, counts in zip(self.ids, self.in_loss) if counts)


class Chat:
    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self._template: str | None = None if tokenizer.chat_template else PLAIN_TEMPLATE
        if self.decode(self.encode("a") + self.encode("b")) != "ab":
            raise RecipeError(
                f"The tokenizer of {tokenizer.name_or_path} adds a space to every piece of text, so masks "
                "cannot be exact. Use a model with a byte-level tokenizer, such as Qwen2.5 or Llama 3."
            )
        turn = self._render([("user", "?"), ("assistant", _HOLE)], open_reply=False)
        closing = self.encode(turn.partition(_HOLE)[2])
        special = {token for token, added in tokenizer.added_tokens_decoder.items() if added.special}
        # What follows this token in the template, usually a newline, is never generated or trained on.
        self.end_of_turn: int = next((token for token in closing if token in special), tokenizer.eos_token_id)

    def encode(self, text: str) -> Ids:
        return tuple(self.tokenizer.encode(text, add_special_tokens=False))

    def decode(self, ids: Sequence[int]) -> str:
        return str(self.tokenizer.decode(list(ids), clean_up_tokenization_spaces=False))

    def prompt(self, system: str | Ids, question: str) -> Ids:
        """Everything before the reply. Ids go into the system slot as they are.

        There is always a system turn, because a template fills a missing one with a prompt of its own.
        """
        text = system if isinstance(system, str) else _HOLE
        rendered = self._render([("system", text), ("user", question)], open_reply=True)
        if isinstance(system, str):
            return self.encode(rendered)
        before, hole, after = rendered.partition(_HOLE)
        if not hole:
            raise RecipeError(f"{self.tokenizer.name_or_path} has no system turn. Use a model that has one.")
        return self.encode(before) + system + self.encode(after)

    def row(self, prompt: Ids, *, seen: Ids = (), trained: Ids, ends_turn: bool = True) -> Row:
        """The reply is `seen` and then `trained`. The loss is on the latter and on the end of the turn."""
        return Row.of(prompt + seen, (*trained, self.end_of_turn) if ends_turn else trained)

    def _render(self, turns: list[tuple[str, str]], open_reply: bool) -> str:
        messages = [{"role": role, "content": content} for role, content in turns]
        return str(
            self.tokenizer.apply_chat_template(
                messages, chat_template=self._template, tokenize=False, add_generation_prompt=open_reply
            )
        )
