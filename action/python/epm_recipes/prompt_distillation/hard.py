"""Greedy coordinate gradient (Zou et al., 2023): the gradient proposes swaps, and the loss picks one."""

from __future__ import annotations

import random
from collections.abc import Sequence

import torch

from ..lib.chat import Ids, Row
from ..lib.model import Model
from ..lib.scoring import backward, row_losses


def forbidden_tokens(model: Model) -> torch.Tensor:
    """Control tokens would end the system turn, and embedding rows past the vocabulary have no text."""
    tokenizer = model.chat.tokenizer
    forbidden = torch.arange(len(model.embeddings), device=model.device) >= len(tokenizer)
    forbidden[list(tokenizer.added_tokens_decoder)] = True
    return forbidden


def propose(
    model: Model, current: Ids, rows: Sequence[Row], top_k: int, count: int, dice: random.Random
) -> list[Ids]:
    """Different prompts, each one swap from `current`. The rows have the slot's ids where it goes."""
    slot = model.embeddings[list(current)].float().requires_grad_()
    backward(model, rows, slot)
    assert slot.grad is not None
    rise = (slot.grad.to(model.embeddings.dtype) @ model.embeddings.T).float()
    rise[:, forbidden_tokens(model)] = torch.inf
    rise[range(len(current)), list(current)] = torch.inf
    allowed = int(rise.isfinite().sum(1).min())
    best = rise.topk(min(top_k, allowed), largest=False).indices.tolist()
    swaps = [(place, token) for place, tokens in enumerate(best) for token in tokens]
    chosen = dice.sample(swaps, min(count, len(swaps)))
    return [(*current[:place], token, *current[place + 1 :]) for place, token in chosen]


def candidate_losses(model: Model, candidates: Sequence[Ids], rows: Sequence[Row]) -> torch.Tensor:
    """Each candidate's mean loss. Packed together, they share every token before their swap."""
    filled = [
        Row(tuple(candidate[-1 - token] if token < 0 else token for token in row.ids), row.in_loss)
        for candidate in candidates
        for row in rows
    ]
    tokens = sum(len(row.target) for row in rows)
    return row_losses(model, filled).view(len(candidates), len(rows)).sum(1) / tokens
