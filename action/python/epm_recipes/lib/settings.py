"""The settings that every recipe has, and how text overrides them."""

from __future__ import annotations

import difflib
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from .errors import RecipeError

T = TypeVar("T")


def may_be_zero(default: T) -> T:
    """Marks a number that may be 0. Every other number must be positive."""
    return field(default=default, metadata={"may_be_zero": True})


def one_of(default: T, *choices: str) -> T:
    return field(default=default, metadata={"choices": choices})


@dataclass(frozen=True)
class Settings:
    """The defaults are for an H100."""

    model: str = "Qwen/Qwen2.5-7B-Instruct"
    dtype: str = one_of("auto", "auto", "bfloat16", "float32")
    seed: int = may_be_zero(42)

    lr: float = 1e-4
    epochs: int = 1
    batch_size: int = 16
    lora_rank: int = 32
    lora_alpha: int = 64
    gradient_checkpointing: bool = True
    pack_tokens: int = 2048

    generation_batch: int = 256
    server_url: str = ""

    judge_model: str = "claude-sonnet-4-6"
    judge_max_dollars: float = 50.0
    # The batch price of that model, in dollars for a million tokens.
    judge_input_price: float = 1.5
    judge_output_price: float = 7.5

    bootstrap_draws: int = 10_000

    def check(self) -> None:
        """Raises a RecipeError for values that are each valid, and wrong together."""


ON_A_CPU: dict[str, Any] = {
    "model": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "gradient_checkpointing": False,
    "pack_tokens": 384,
    "generation_batch": 96,
}

S = TypeVar("S", bound=Settings)


def override(settings: S, values: Mapping[str, str], place: str) -> S:
    """`place` says where the text came from, for the error."""
    known = {setting.name: setting for setting in fields(settings)}
    changes = {}
    for name, text in values.items():
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            fix = f'Did you mean "{near[0]}"?' if near else f"The settings are: {', '.join(known)}."
            raise RecipeError(f'{place}: there is no setting "{name}". {fix}')
        try:
            changes[name] = _parse(text.strip(), known[name].default, known[name].metadata)
        except ValueError as wanted:
            raise RecipeError(f'{place}: {name} is "{text}". Give {wanted}.') from None
    return replace(settings, **changes)


def _parse(text: str, example: object, rules: Mapping[str, Any]) -> Any:
    if isinstance(example, tuple):
        items = [item.strip() for item in text.split(",")]
        if not all(items) or len(set(items)) < len(items):
            raise ValueError("different values with commas between them")
        return tuple(_parse(item, example[0], rules) for item in items)
    if "choices" in rules and text not in rules["choices"]:
        raise ValueError(f"one of: {', '.join(rules['choices'])}")
    if isinstance(example, bool):
        if text.lower() not in ("true", "false"):
            raise ValueError("true or false")
        return text.lower() == "true"
    if not isinstance(example, (int, float)):
        return text
    kind = "a whole number" if isinstance(example, int) else "a number"
    wanted = f"{kind} of 0 or more" if rules.get("may_be_zero") else f"{kind} above 0"
    try:
        number = type(example)(text)
    except ValueError:
        raise ValueError(wanted) from None
    if not math.isfinite(number) or number < 0 or (number == 0 and not rules.get("may_be_zero")):
        raise ValueError(wanted)
    return number
