"""What fills the system slot: token ids, or vectors."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from ..lib.chat import Chat, Ids, slot_ids
from ..lib.errors import RecipeError
from ..lib.files import replacing


@dataclass(frozen=True)
class Prompt:
    """A hard prompt is kept as ids. Its text would not tokenise back to them."""

    tensor: torch.Tensor

    @property
    def vectors(self) -> torch.Tensor | None:
        return self.tensor if self.tensor.is_floating_point() else None

    @property
    def ids(self) -> Ids:
        return tuple(self.tensor.tolist()) if self.vectors is None else slot_ids(len(self.tensor))

    def save(self, path: Path) -> None:
        with replacing(path) as draft:
            save_file({"prompt": self.tensor.detach().cpu()}, draft)

    @classmethod
    def load(cls, path: Path, device: torch.device) -> Prompt:
        if not path.is_file():
            raise RecipeError(f"{path} is missing. Run the train step first.")
        return cls(load_file(path)["prompt"].to(device))


def starting_ids(chat: Chat, text: str, length: int) -> Ids:
    return tuple(islice(cycle(chat.encode(text)), length))
