"""A byte-level transformer, trained on Python's reference manual."""

import math
from collections.abc import Callable
from pydoc_data.topics import topics

import torch
from settings import Curve, Setting, descend
from transformers import LlamaConfig, LlamaForCausalLM

CONTEXT = 32
MANUAL = "".join(topics.values())


def new_model(width: int) -> torch.nn.Module:
    config = LlamaConfig(
        vocab_size=128,
        hidden_size=width,
        intermediate_size=2 * width,
        num_hidden_layers=2,
        num_attention_heads=2,
        use_cache=False,
    )
    return LlamaForCausalLM(config)


def train(
    model: torch.nn.Module, text: str, steps: int, every: int, decay: float, lr: Callable[[int], float]
) -> Curve:
    tokens = torch.tensor(list(" ".join(text.split()).encode("ascii", "ignore")))
    windows = tokens[: len(tokens) // CONTEXT * CONTEXT].view(-1, CONTEXT)
    windows = windows[torch.randperm(len(windows), generator=torch.Generator().manual_seed(0))]
    validation, training = windows[:96], windows[96:]
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, weight_decay=decay, fused=True)
    for step in range(1, steps + 1):
        batch = training[torch.randint(len(training), (12,))]
        loss = model(batch, labels=batch).loss
        descend(optimizer, loss, lr(step))
        if step % every == 0:
            with torch.no_grad():
                val_loss = model(validation, labels=validation).loss.item()
            yield step, {"val_loss": val_loss}


def transformer(setting: Setting) -> Curve:
    """Warm-up, then cosine decay, so a high rate looks worse midway than it ends."""
    steps, peak, warm_up = 600, setting.log(1e-4, 1e-1), setting.choice([6, 30, 60, 120])

    def lr(step: int) -> float:
        return peak * min(step / warm_up, (1 + math.cos(math.pi * step / steps)) / 2)

    model = new_model(setting.choice([16, 32, 48, 64]))
    return train(model, MANUAL, steps, 12, setting.log(1e-3, 0.3), lr)
