"""What the tasks of make_curves.py share."""

import math
import random
from collections.abc import Callable, Iterator

import torch


class Setting(random.Random):
    """Draws one cell's hyperparameters."""

    def log(self, low: float, high: float) -> float:
        return math.exp(self.uniform(math.log(low), math.log(high)))


Curve = Iterator[tuple[int, dict[str, float]]]
Task = Callable[[Setting], Curve]


def descend(optimizer: torch.optim.Optimizer, loss: torch.Tensor, lr: float) -> None:
    for group in optimizer.param_groups:
        group["lr"] = lr
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
