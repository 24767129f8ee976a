"""What a model makes of given rows: losses, next-token log-probabilities and hidden states."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import torch

from .chat import Ids, Row
from .model import Model
from .packing import packs


def backward(model: Model, rows: Sequence[Row], slot: torch.Tensor | None = None) -> float:
    """Adds the gradient of the mean loss per token, a pack at a time, and returns that loss."""
    tokens = _loss_tokens(rows)
    total = torch.zeros((), device=model.device)
    for _, losses in _token_losses(model, rows, slot):
        share = losses.sum() / tokens
        share.backward()
        total += share.detach()
    return total.item()


@torch.no_grad()
def row_losses(model: Model, rows: Sequence[Row], slot: torch.Tensor | None = None) -> torch.Tensor:
    """Each row's summed loss."""
    totals = torch.zeros(len(rows), device=model.device)
    for owners, losses in _token_losses(model, rows, slot):
        totals.index_add_(0, owners, losses)
    return totals


def mean_loss(model: Model, rows: Sequence[Row], slot: torch.Tensor | None = None) -> float:
    return row_losses(model, rows, slot).sum().item() / _loss_tokens(rows)


@torch.no_grad()
def next_token_log_probs(model: Model, prompts: Sequence[Ids], choices: Sequence[int]) -> torch.Tensor:
    """`[prompt, choice]`."""
    found = torch.empty(len(prompts), len(choices))
    for pack in packs(prompts, model.pack_tokens):
        logits = model.run(pack, [path[-1] for path in pack.paths.values()]).logits[0]
        found[list(pack.paths)] = logits.float().log_softmax(-1)[:, list(choices)].cpu()
    return found


@torch.no_grad()
def hidden_states(
    model: Model, prompts: Sequence[Ids], depth: float, slot: torch.Tensor | None = None
) -> torch.Tensor:
    """The residual stream at each prompt's last token, `depth` of the way through the layers."""
    config = model.network.config
    layer = round(min(depth, 1) * config.num_hidden_layers)
    found = torch.empty(len(prompts), config.hidden_size)
    for pack in packs(prompts, model.pack_tokens):
        states = model.run(pack, [0], slot, output_hidden_states=True).hidden_states[layer][0]
        found[list(pack.paths)] = states[[path[-1] for path in pack.paths.values()]].float().cpu()
    return found


def _loss_tokens(rows: Sequence[Row]) -> int:
    if not rows or any(row.in_loss[0] or not any(row.in_loss) for row in rows):
        raise ValueError("Every row needs a context, and at least one token in the loss.")
    return sum(sum(row.in_loss) for row in rows)


def _token_losses(
    model: Model, rows: Sequence[Row], slot: torch.Tensor | None
) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """For each pack: the row that each loss token belongs to, and its loss."""
    # A row's last token predicts nothing, so it is not run.
    for pack in packs([row.ids[:-1] for row in rows], model.pack_tokens):
        predictors: dict[int, int] = {}
        wanted = [
            (index, predictors.setdefault(node, len(predictors)), token)
            for index, path in pack.paths.items()
            for node, token, counts in zip(path, rows[index].ids[1:], rows[index].in_loss[1:])
            for _ in range(counts)
        ]
        owners, places, tokens = model.tensor(wanted).unbind(1)
        logits = model.run(pack, list(predictors), slot).logits[0]
        yield owners, -logits.log_softmax(-1, dtype=torch.float32)[places, tokens]
