"""Batched sampling in this process.

`transformers.generate` would run a prompt again for each of its samples, keep finished rows in the batch,
and apply the model's own top-k, top-p and repetition penalty unless each is switched off.
"""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from transformers import DynamicCache

from .chat import Ids
from .model import Model
from .packing import packs


@dataclass(frozen=True)
class Request:
    """Each has its own seed, so that its random draws do not depend on the rest of its batch."""

    prompt: Ids
    seed: int


@dataclass(frozen=True)
class Sampling:
    most_tokens: int
    temperature: float
    stop: str = ""


@dataclass(frozen=True)
class Reply:
    """`text` is without the end of the turn or the stop text. `finished` is false if it ran out of tokens."""

    text: str
    finished: bool


class Generator(Protocol):
    def generate(self, requests: Sequence[Request], sampling: Sampling) -> list[Reply]: ...


@dataclass
class LocalGenerator:
    model: Model
    batch_size: int
    slot: torch.Tensor | None = None

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> list[Reply]:
        starts = range(0, len(requests), self.batch_size)
        return [
            reply for at in starts for reply in self._batch(requests[at : at + self.batch_size], sampling)
        ]

    @torch.no_grad()
    def prefill(self, prompts: Sequence[Ids]) -> tuple[torch.Tensor, DynamicCache]:
        """Runs the prompts as trees. Returns their next-token logits, and a left-padded cache."""
        width = max(map(len, prompts))
        logits: dict[int, torch.Tensor] = {}
        places: dict[int, list[int]] = {}
        caches = []
        offset = 0
        for pack in packs(prompts, self.model.pack_tokens):
            ends = [path[-1] for path in pack.paths.values()]
            output = self.model.run(pack, ends, self.slot, use_cache=True, cache=DynamicCache())
            logits.update(zip(pack.paths, output.logits[0]))
            for index, path in pack.paths.items():
                places[index] = [0] * (width - len(path)) + [offset + node for node in path]
            caches.append(output.cache)
            offset += len(pack.ids)
        where = self.model.tensor([places[index] for index in range(len(prompts))])
        cache = DynamicCache()
        for number, layers in enumerate(zip(*(packed.layers for packed in caches))):
            keys = torch.cat([layer.keys[0] for layer in layers], dim=1)
            values = torch.cat([layer.values[0] for layer in layers], dim=1)
            cache.update(keys[:, where].transpose(0, 1), values[:, where].transpose(0, 1), number)
        return torch.stack([logits[index] for index in range(len(prompts))]), cache

    @torch.no_grad()
    def _batch(self, requests: Sequence[Request], sampling: Sampling) -> list[Reply]:
        model = self.model
        lengths = model.tensor([len(request.prompt) for request in requests])
        width = int(lengths.max())
        model.check_length(width + sampling.most_tokens)
        logits, cache = self.prefill([request.prompt for request in requests])
        dice = [random.Random(request.seed) for request in requests]
        drawn: list[list[int]] = [[] for _ in requests]
        finished = [False] * len(requests)
        running = list(range(len(requests)))
        for step in range(sampling.most_tokens):
            tokens = _draw(logits, sampling.temperature, [dice[index].random() for index in running])
            for index, token in zip(running, tokens.tolist()):
                finished[index] = finished[index] or self._extend(drawn[index], token, sampling.stop)
            unfinished = [place for place, index in enumerate(running) if not finished[index]]
            if not unfinished or step + 1 == sampling.most_tokens:
                break
            # Dropping rows copies the whole cache, so it waits until enough of them have finished.
            if len(unfinished) <= 0.9 * len(running):
                keep = model.tensor(unfinished)
                cache.batch_select_indices(keep)
                tokens, lengths, running = tokens[keep], lengths[keep], [running[at] for at in unfinished]
            columns = torch.arange(width + step + 1, device=model.device)
            logits = model.forward(
                input_ids=tokens[:, None],
                position_ids=lengths[:, None] + step,
                attention_mask=columns >= width - lengths[:, None],
                cache=cache,
                use_cache=True,
            ).logits[:, -1]
        texts = [model.chat.decode(ids) for ids in drawn]
        return [
            Reply(text.partition(sampling.stop)[0] if sampling.stop else text, done)
            for text, done in zip(texts, finished)
        ]

    def _extend(self, ids: list[int], token: int, stop: str) -> bool:
        """Returns whether the reply has ended."""
        chat = self.model.chat
        if token in (chat.end_of_turn, chat.tokenizer.eos_token_id):
            return True
        ids.append(token)
        return bool(stop) and stop in chat.decode(ids[-len(stop.encode()) :])


def _draw(logits: torch.Tensor, temperature: float, rolls: list[float]) -> torch.Tensor:
    if temperature == 0:
        return logits.argmax(-1)
    cumulative = (logits.float() / temperature).softmax(-1).cumsum(-1)
    thresholds = torch.tensor(rolls, device=logits.device)[:, None] * cumulative[:, -1:]
    return torch.searchsorted(cumulative, thresholds)[:, 0]
