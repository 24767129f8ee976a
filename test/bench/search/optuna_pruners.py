"""Replays searches through Optuna's pruners, with their defaults, as replay.ts does through epm's.

It reads a JSON object: `goal`, `atOnce`, `curves` of [step, value] pairs, and `orders` of their indexes. For
each pruner and order it prints how many reports each cell got to make.
"""

from __future__ import annotations

import json
import sys
from collections import deque

import optuna
from optuna.trial import TrialState

PRUNERS = {
    "median": optuna.pruners.MedianPruner,
    "successive halving": optuna.pruners.SuccessiveHalvingPruner,
    "Hyperband": optuna.pruners.HyperbandPruner,
}


def replay(study: optuna.Study, curves: list[list[tuple[int, float]]], at_once: int) -> list[int]:
    made = [0] * len(curves)
    waiting = deque(range(len(curves)))
    running: deque[tuple[int, optuna.Trial]] = deque()
    while waiting or running:
        while waiting and len(running) < at_once:
            running.append((waiting.popleft(), study.ask()))
        cell, trial = running.popleft()
        step, value = curves[cell][made[cell]]
        made[cell] += 1
        trial.report(value, step)
        if made[cell] == len(curves[cell]):
            study.tell(trial, value)
        elif trial.should_prune():
            study.tell(trial, state=TrialState.PRUNED)
        else:
            running.append((cell, trial))
    return made


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    job = json.load(sys.stdin)
    # JSON has no NaN or infinity, so values come as text.
    curves = [[(step, float(value)) for step, value in curve] for curve in job["curves"]]
    made: dict[str, list[list[int]]] = {name: [] for name in PRUNERS}
    for name, pruner in PRUNERS.items():
        for index, order in enumerate(job["orders"]):
            study = optuna.create_study(
                # Hyperband draws its brackets from the name.
                study_name=f"order-{index}",
                direction=f"{job['goal']}imize",
                sampler=optuna.samplers.RandomSampler(0),
                pruner=pruner(),
            )
            made[name].append(replay(study, [curves[cell] for cell in order], job["atOnce"]))
    json.dump(made, sys.stdout)


if __name__ == "__main__":
    main()
