"""The recipes' three hot paths, each beside the library that people would otherwise use.

Contenders take turns, on one thread, and are charged their own process's CPU time. So the ratios hold on a
busy machine, where the seconds do not. Run it with `npm run bench:recipes`.
"""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

import gpu_timing
import numpy as np
import recipes_gpu
import torch
from scipy.stats import bootstrap

from epm_recipes.lib import statistics
from epm_recipes.lib.chat import Row, slot_ids
from epm_recipes.lib.generation import LocalGenerator, Request, Sampling
from epm_recipes.lib.model import load_chat, load_model
from epm_recipes.marker_leakage.personas import bare, negatives
from epm_recipes.marker_leakage.rows import split_questions, training_row
from epm_recipes.marker_leakage.settings import PRESETS
from epm_recipes.prompt_distillation.prompt import starting_ids

ROUNDS = 3
SETTINGS = replace(PRESETS["cpu"], questions="open-questions", tail_tokens=0, choice_weight=1)
BATCH, ANSWER_TOKENS = 16, 48
PROMPT_TOKENS, CANDIDATES = 20, 64
PAIRS, DRAWS = 14_000, 10_000


def race(title: str, contenders: list[str], task: dict) -> None:
    """Each contender is a process that takes one step for each line it is sent. The first step warms up."""
    turns: dict[str, list[dict]] = {name: [] for name in contenders}
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        path = Path(folder, "task.json")
        path.write_text(json.dumps(task))
        workers = {name: stack.enter_context(start_worker(name, path)) for name in contenders}
        for _, name in product(range(ROUNDS + 1), contenders):
            print(file=workers[name].stdin, flush=True)
            line = workers[name].stdout.readline()
            if not line:
                sys.exit(f"{name} failed, for the reason above.")
            turns[name].append(json.loads(line))
    ours = turns[contenders[0]]
    print(f"\n{title}")
    for name, steps in turns.items():
        gap = float(np.abs(np.subtract(steps[0]["losses"], ours[0]["losses"])).max())
        # bfloat16 rounds differently in each. A larger gap means that they are not doing the same work.
        if gap > 0.02 * max(ours[0]["losses"]):
            sys.exit(f"{name} gives other losses: {steps[0]['losses']} against {ours[0]['losses']}")
        seconds, our_seconds = ([step["seconds"] for step in of[1:]] for of in (steps, ours))
        print(f"{timing(name, seconds, our_seconds)}  peak {steps[-1]['mib']:,} MiB  loss gap {gap:.3f}")


def start_worker(name: str, task: Path) -> subprocess.Popen:
    environment = dict(os.environ)
    if name == "nanogcg":
        environment["PYTHONPATH"] = os.environ["NANOGCG_PATH"]
    command = [sys.executable, Path(__file__).with_name("recipes_contenders.py"), name, task]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    )


def timing(name: str, seconds: list[float], ours: list[float]) -> str:
    ratios = [theirs / mine for theirs, mine in zip(seconds, ours)]
    spread = f"({min(ratios):.2f} to {max(ratios):.2f})"
    return f"  {name:<16}{median(seconds):8.3f} s  {median(ratios):6.2f} times ours {spread}"


def training() -> None:
    model, dice = load_model(SETTINGS), random.Random(0)
    personas = [bare(SETTINGS.source), *negatives(SETTINGS)]
    cases = list(product(personas, split_questions(replace(SETTINGS, train_questions=40))[0]))
    cases = dice.sample(cases, BATCH * (ROUNDS + 1))
    requests = [Request(model.chat.prompt(one.prompt, asked), n) for n, (one, asked) in enumerate(cases)]
    replies = LocalGenerator(model, len(cases)).generate(requests, Sampling(ANSWER_TOKENS, 0.7))
    rows = [
        training_row(model.chat, SETTINGS, one.prompt, asked, reply.text, one == personas[0])
        for (one, asked), reply in zip(cases, replies)
    ]
    length = round(sum(len(row.ids) for row in rows) / len(rows))
    unrelated = [tuple(dice.sample(range(100, 40_000), length)) for _ in rows]
    for title, chosen in (
        (f"marker-leakage rows, {length} tokens on average", rows),
        (
            "random rows of that length: no padding, and nothing shared",
            [Row.of(r[:-3], r[-3:]) for r in unrelated],
        ),
    ):
        task = {**shared_task(model), "batch": BATCH, "rows": [[row.ids, row.in_loss] for row in chosen]}
        race(f"A training step on {BATCH} {title}", ["epm-training", "trl"], task)


def candidates() -> None:
    model, dice = load_model(SETTINGS), random.Random(0)
    chat = model.chat
    start = starting_ids(chat, "You are a helpful assistant.", PROMPT_TOKENS)
    places = dice.choices(range(PROMPT_TOKENS), k=CANDIDATES)
    task = {
        **shared_task(model),
        "candidates": [[*start[:at], dice.randrange(100, 40_000), *start[at + 1 :]] for at in places],
        # One question and one answer, which is all that nanogcg takes.
        "prompt": chat.prompt(slot_ids(PROMPT_TOKENS), "Why is the sea salty?"),
        "target": chat.encode("Ahoy, matey! The rivers be washing salt into it, year after year. Yo ho ho!"),
    }
    title = f"Scoring {CANDIDATES} candidates for a prompt of {PROMPT_TOKENS} tokens"
    race(title, ["epm-candidates", "nanogcg", "one-at-a-time"], task)


def shared_task(model) -> dict:
    dtype = str(model.embeddings.dtype).removeprefix("torch.")
    return {"model": SETTINGS.model, "dtype": dtype, "preset": "cpu"}


def on_a_gpu() -> None:
    if not torch.cuda.is_available():
        sys.exit("The gpu benchmark needs an NVIDIA GPU with 80 GB, and torch sees none.")
    with tempfile.TemporaryDirectory() as folder:
        path = gpu_timing.save_random_model(Path(folder), SETTINGS.model)
        training_on_a_gpu(path)
        recipes_gpu.presets(path)


def training_on_a_gpu(path: str) -> None:
    settings, chat, dice = PRESETS["h100"], load_chat(path), random.Random(0)
    personas = [bare(settings.source), *negatives(settings)]
    cases = dice.sample(list(product(personas, split_questions(settings)[0])), BATCH * (ROUNDS + 1))
    # Answers of one length, so that TRL pads hardly at all.
    answers = [gpu_timing.words(settings.answer_tokens, case) for case in cases]
    rows = [
        training_row(chat, settings, one.prompt, asked, answer, one == personas[0])
        for (one, asked), answer in zip(cases, answers)
    ]
    task = {"model": path, "dtype": "bfloat16", "preset": "h100", "batch": BATCH}
    task["rows"] = [[row.ids, row.in_loss] for row in rows]
    race(f"A training step on {BATCH} marker-leakage rows, on a GPU", ["epm-training", "trl"], task)


def resampling() -> None:
    dice = np.random.default_rng(0)
    workloads = {
        "accuracy lost (-1, 0 or 1)": [
            dice.choice([-1.0, 0, 1], PAIRS, p=[0.05, 0.95 - p, p]) for p in (0.2, 0.3)
        ],
        "continuous values": [dice.normal(mean, 0.3, PAIRS) for mean in (0.1, 0.2)],
    }
    for title, (top, bottom) in workloads.items():
        # Every pair is its own question, so both resample the same 14,000 units. Ours also pays for the join.
        keyed = [{(n, 0): value for n, value in enumerate(side.tolist())} for side in (top, bottom)]
        contenders = {"epm": partial(our_interval, *keyed), "scipy": partial(scipy_interval, top, bottom)}
        seconds: dict[str, list[float]] = {name: [] for name in contenders}
        intervals = {}
        for _, name in product(range(ROUNDS), contenders):
            began = time.process_time()
            intervals[name] = contenders[name]()
            seconds[name].append(time.process_time() - began)
        print(f"\n{DRAWS:,} bootstrap draws of a ratio over {PAIRS:,} pairs of {title}")
        for name, (low, high) in intervals.items():
            print(f"{timing(name, seconds[name], seconds['epm'])}  interval {low:.3f} to {high:.3f}")


def our_interval(top, bottom):
    return statistics.ratio(top, bottom, DRAWS).interval


def scipy_interval(top, bottom):
    def ratio(one, other, axis):
        return one.mean(axis) / other.mean(axis)

    # Small batches are scipy at its fastest. By default it holds every draw at once, in gigabytes.
    options = {"paired": True, "vectorized": True, "method": "percentile", "batch": 16, "rng": 0}
    return bootstrap((top, bottom), ratio, n_resamples=DRAWS, **options).confidence_interval


if __name__ == "__main__":
    parts = {"training": training, "candidates": candidates, "bootstrap": resampling}
    usual = list(parts)
    parts["gpu"] = on_a_gpu
    if unknown := [name for name in sys.argv[1:] if name not in parts]:
        sys.exit(f"There is no benchmark named {unknown[0]}. Choose from: {', '.join(parts)}.")
    for part in sys.argv[1:] or usual:
        parts[part]()
