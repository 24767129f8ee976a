"""A training loop that can be stopped at any step and carries on as if it had not been."""

from __future__ import annotations

import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from .chat import Row
from .errors import RecipeError
from .files import read_json, replacing, seed_from, write_json
from .job import Job
from .model import ADAPTER_WEIGHTS, Model, add_lora, load_model
from .scoring import backward
from .settings import Settings

SECONDS_BETWEEN_CHECKPOINTS = 300
WARMUP_SHARE = 0.05


def run_steps(
    job: Job[Any],
    checkpoint: Path,
    steps: int,
    take_step: Callable[[int], float],
    tensors: Sequence[torch.Tensor],
    optimizer: torch.optim.Optimizer | None = None,
) -> list[float]:
    """Returns every step's loss. `take_step` changes `tensors` in place.

    It must derive its batch and its randomness from the step's number. Then the tensors and the optimiser
    are the whole state.
    """
    losses: list[float] = []
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        losses = state["losses"]
        for tensor, saved in zip(tensors, state["tensors"]):
            tensor.detach().copy_(saved)
        if optimizer:
            optimizer.load_state_dict(state["optimizer"])
        print(f"Resuming after step {len(losses)}.", flush=True)
    saved_at = time.monotonic()
    for step in range(len(losses), steps):
        loss = take_step(step)
        if not math.isfinite(loss):
            raise RecipeError(f"The loss is {loss} at step {step + 1}. Lower lr, or set dtype=float32.")
        losses.append(loss)
        job.progress("train", step + 1, steps, loss)
        # Read once: a signal between a check for saving and a check for stopping would lose the work.
        stopping = job.stop_requested
        if stopping or step + 1 == steps or time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
            state = {"losses": losses, "tensors": [tensor.detach() for tensor in tensors]}
            with replacing(checkpoint) as draft:
                torch.save({**state, "optimizer": optimizer and optimizer.state_dict()}, draft)
            saved_at = time.monotonic()
        if stopping:
            job.stop_if_requested()
    return losses


class Descent:
    """AdamW with warm-up, cosine decay and clipping, on a model's trainable weights or on a soft prompt."""

    def __init__(self, model: Model, lr: float, steps: int, slot: torch.Tensor | None = None) -> None:
        self._model, self._lr, self._steps, self._slot = model, lr, steps, slot
        weights = [weight for weight in model.network.parameters() if weight.requires_grad]
        self.tensors: list[torch.Tensor] = weights if slot is None else [slot]
        self.optimizer = torch.optim.AdamW(self.tensors, lr=lr, weight_decay=0, fused=True)

    def step(self, step: int, rows: Sequence[Row]) -> float:
        warmup = math.ceil(WARMUP_SHARE * self._steps)
        decay = (1 + math.cos(math.pi * step / self._steps)) / 2
        self.optimizer.param_groups[0]["lr"] = self._lr * min((step + 1) / warmup, decay)
        loss = backward(self._model, rows, self._slot)
        torch.nn.utils.clip_grad_norm_(self.tensors, 1.0, foreach=True)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss


@contextmanager
def training_mode(model: Model, gradient_checkpointing: bool) -> Iterator[None]:
    """Dropout stays off: a prefix that rows share cannot be dropped differently for each."""
    if gradient_checkpointing:
        model.network.activation_checkpointing_enable({"use_reentrant": False})
        # A layer checkpoints only in training mode. Its children, which hold the dropout, stay in eval mode.
        for module in model.network.modules():
            module.training = bool(getattr(module, "gradient_checkpointing", False))
    try:
        yield
    finally:
        model.network.eval()


def train_adapter(job: Job[Any], rows: Sequence[Row], together: int = 1) -> list[float]:
    """Trains a LoRA adapter into the cell's `adapter` folder, and returns the losses.

    Runs of `together` rows are shuffled as one.
    """
    settings = job.settings
    folder = job.output / "adapter"
    checkpoint = job.resume_path("adapter", rows)
    finished = job.output / "resume" / "finished-adapter.json"
    if finished.exists() and (folder / ADAPTER_WEIGHTS).exists():
        earlier = read_json(finished)
        if earlier["checkpoint"] == checkpoint.name:
            return list(earlier["losses"])
    finished.unlink(missing_ok=True)

    model = load_model(settings)
    add_lora(model, settings)
    batches = _batches(rows, together, settings)
    descent = Descent(model, settings.lr, len(batches))
    with training_mode(model, settings.gradient_checkpointing):
        losses = run_steps(
            job,
            checkpoint,
            len(batches),
            lambda step: descent.step(step, batches[step]),
            descent.tensors,
            descent.optimizer,
        )
    model.network.save_pretrained(folder, save_embedding_layers=False)
    write_json(finished, {"checkpoint": checkpoint.name, "losses": losses})
    # With the optimiser's state it is three times the adapter's size, in every cell of a sweep.
    checkpoint.unlink()
    return losses


def _batches(rows: Sequence[Row], together: int, settings: Settings) -> list[list[Row]]:
    runs = [rows[start : start + together] for start in range(0, len(rows), together)]
    batches = []
    for epoch in range(settings.epochs):
        shuffled = random.Random(seed_from("order", settings.seed, epoch)).sample(runs, len(runs))
        order = [row for run in shuffled for row in run]
        batches += [order[at : at + settings.batch_size] for at in range(0, len(order), settings.batch_size)]
    return batches
