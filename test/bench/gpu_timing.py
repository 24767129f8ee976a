"""A random model of the h100 presets' shape, and the time and memory of one piece of work on it."""

from __future__ import annotations

import gc
import random
import time
from pathlib import Path
from statistics import median

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, Qwen2Config

from epm_recipes.lib.generation import LocalGenerator, Request, Sampling
from epm_recipes.lib.model import load_model
from epm_recipes.lib.training import Descent, training_mode

QWEN_7B = {
    "vocab_size": 152_064,
    "hidden_size": 3584,
    "intermediate_size": 18_944,
    "num_hidden_layers": 28,
    "num_attention_heads": 28,
    "num_key_value_heads": 4,
}


def save_random_model(folder: Path, tokenizer_of: str) -> str:
    tokenizer = AutoTokenizer.from_pretrained(tokenizer_of)
    torch.manual_seed(0)
    with torch.device("cuda"):
        network = AutoModelForCausalLM.from_config(Qwen2Config(**QWEN_7B), dtype=torch.bfloat16)
    # Samples must keep their length as text, so only tokens that this smaller tokenizer knows are likely.
    network.lm_head.weight.data[len(tokenizer.added_tokens_decoder) : len(tokenizer)] *= 4
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    del network
    torch.cuda.empty_cache()
    return str(folder)


def measure(title: str, work, rounds: int = 1) -> float:
    """The median of `rounds` calls. Each gets its number, since real work rarely repeats a shape."""
    gc.collect()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    seconds = []
    for number in range(rounds):
        began = time.perf_counter()
        work(number)
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - began)
    used, held = torch.cuda.max_memory_allocated() / 2**30, torch.cuda.max_memory_reserved() / 2**30
    spread = f"({min(seconds):.2f} to {max(seconds):.2f})"
    print(f"  {title:<58}{median(seconds):7.2f} s {spread}  {used:.1f} GiB, {held:.1f} reserved", flush=True)
    return median(seconds)


def words(tokens: int, seed: object) -> str:
    dice = random.Random(repr(seed))
    return "".join(dice.choices([" the", " sea", " is", " very", " old", " and", " cold", " here"], k=tokens))


def reload_frozen(model, settings, adapter: Path) -> None:
    """As a later step finds the adapter."""
    model.network.save_pretrained(adapter, save_embedding_layers=False)
    model.network = None
    gc.collect()
    model.network = load_model(settings, adapter).network


def sampling(model, settings, title: str, prompts, tokens: int, temperature: float) -> float:
    """Seconds for each sample of a full batch."""
    size = settings.generation_batch
    requests = [Request(prompts[n % len(prompts)], n) for n in range(size)]
    generator, limits = LocalGenerator(model, size), Sampling(tokens, temperature)
    title = f"{size} samples of {tokens} tokens, {title}"
    return measure(title, lambda _: generator.generate(requests, limits)) / size


def training(model, settings, title: str, rows) -> float:
    size, rounds = settings.batch_size, len(rows) // settings.batch_size
    descent = Descent(model, settings.lr, rounds)
    title = f"a step on {size} rows of {sum(len(row.ids) for row in rows) // len(rows)} tokens, {title}"
    with training_mode(model, settings.gradient_checkpointing):
        return measure(title, lambda n: descent.step(n, rows[n * size : (n + 1) * size]), rounds)
