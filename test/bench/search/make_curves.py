"""Trains 64 settings of each named task to the end, and writes curves/TASK.csv.

bash .ci/install recipes && .ci/tools/recipes/bin/python test/bench/search/make_curves.py transformer
"""

import csv
import sys
from pathlib import Path

import language_tasks
import small_tasks
import torch
from settings import Setting, Task

CELLS = 64
TASKS: dict[str, Task] = {
    "transformer": language_tasks.transformer,
    "convnet": small_tasks.convnet,
    "boosting": small_tasks.boosting,
}


def write_curves(name: str) -> None:
    rows = []
    for cell in range(CELLS):
        torch.manual_seed(cell)
        for step, metrics in TASKS[name](Setting(f"{name} {cell}")):
            rows.append(
                {"cell": cell, "step": step} | {key: f"{value:.5g}" for key, value in metrics.items()}
            )
    with (Path(__file__).parent / "curves" / f"{name}.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    names = sys.argv[1:]
    if not names or set(names) - set(TASKS):
        sys.exit(f"Name one or more of: {', '.join(TASKS)}.")
    torch.set_num_threads(1)
    for name in names:
        write_curves(name)
