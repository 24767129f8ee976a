from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import asdict, dataclass, replace

import pytest

from epm_recipes.lib import training
from epm_recipes.lib.errors import RecipeError
from epm_recipes.lib.files import PACKAGE, read_json
from epm_recipes.lib.job import Job, Stopped
from epm_recipes.lib.model import ADAPTER_WEIGHTS
from epm_recipes.recipes import RECIPES

from .test_scoring import tangled_rows
from .test_specs import tiny_settings

ADAPTER = f"adapter/{ADAPTER_WEIGHTS}"


@dataclass
class Interrupted(Job):
    """Is asked to stop, or dies, when a task reaches a step."""

    at: tuple[str, int] | None = None
    dies: bool = False
    reported: tuple[tuple[str, int], ...] = ()

    def progress(self, task, step, total, loss=None):
        self.reported += ((task, step),)
        if (task, step) == self.at:
            if self.dies:
                raise MemoryError
            self.stop_requested = True


@pytest.fixture
def job_in(settings, tmp_path):
    tuned = replace(settings, lr=0.01, epochs=3, batch_size=4)
    return lambda name, at=None, dies=False, **changes: Interrupted(
        replace(tuned, **changes), tmp_path / name, tmp_path, at=at, dies=dies
    )


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_an_adapter_stopped_twice_equals_an_unbroken_one(job_in, tmp_path, dtype):
    rows = tangled_rows(0)
    losses = training.train_adapter(job_in("unbroken", dtype=dtype), rows)
    for step in (3, 8):
        with pytest.raises(Stopped):
            training.train_adapter(job_in("broken", ("train", step), dtype=dtype), rows)
    last = job_in("broken", dtype=dtype)
    assert training.train_adapter(last, rows) == losses
    assert [step for _, step in last.reported] == [9, 10, 11, 12]
    assert (tmp_path / "broken" / ADAPTER).read_bytes() == (tmp_path / "unbroken" / ADAPTER).read_bytes()
    assert sum(losses[-4:]) < sum(losses[:4])


def test_a_crash_loses_only_the_steps_since_the_last_checkpoint(job_in, monkeypatch):
    monkeypatch.setattr(training, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with pytest.raises(MemoryError):
        training.train_adapter(job_in("broken", ("train", 6), dies=True), tangled_rows(0))
    again = job_in("broken")
    assert training.train_adapter(again, tangled_rows(0)) == training.train_adapter(
        job_in("whole"), tangled_rows(0)
    )
    assert again.reported[0] == ("train", 6)


def test_finished_training_is_repeated_only_if_something_changed(job_in, tmp_path):
    def steps_taken(rows, **changes):
        job = job_in("cell", **changes)
        training.train_adapter(job, rows)
        return len(job.reported)

    assert [steps_taken(tangled_rows(0)), steps_taken(tangled_rows(0))] == [12, 0]
    assert [steps_taken(tangled_rows(1)), steps_taken(tangled_rows(1), lr=0.02)] == [12, 12]
    shutil.rmtree(tmp_path / "cell" / "adapter")
    assert steps_taken(tangled_rows(1), lr=0.02) == 12


def test_a_loss_that_is_not_a_number_stops_the_run_unsaved(job_in, tmp_path):
    with pytest.raises(RecipeError, match="nan at step 1"):
        training.run_steps(job_in("cell"), tmp_path / "checkpoint", 1, lambda _: float("nan"), [])
    assert not (tmp_path / "checkpoint").exists()


def test_chunks_that_were_finished_are_not_done_again(job_in):
    done = []

    def work(chunk):
        done.extend(chunk)
        return [{"square": n * n} for n in chunk]

    with pytest.raises(Stopped):
        job_in("cell", ("eval", 4)).in_chunks("eval", range(7), work, 2)
    assert done == [0, 1, 2, 3]
    assert job_in("cell").in_chunks("eval", range(7), work, 2) == [{"square": n * n} for n in range(7)]
    assert done == list(range(7))


@pytest.mark.parametrize("kind", ["soft", "hard"])
def test_a_prompt_that_was_stopped_equals_an_unbroken_one(folders, tmp_path, kind):
    recipe = RECIPES["prompt-distillation"]
    settings = replace(tiny_settings(recipe, folders), kind=kind, steps=7, hard_steps=7, prompt_lr=0.05)
    recipe.run(Job(settings, tmp_path / "teacher" / "default", tmp_path), ["teacher", "reference"])
    recipe.run(Job(settings, tmp_path / "unbroken", tmp_path), ["train", "eval"])
    with pytest.raises(Stopped):
        recipe.run(Interrupted(settings, tmp_path / "broken", tmp_path, at=("train", 3)), ["train", "eval"])
    again = Interrupted(settings, tmp_path / "broken", tmp_path)
    recipe.run(again, ["train", "eval"])

    assert again.reported[0] == ("train", 4)
    for name in ("prompt.safetensors", "training.json", "samples.jsonl", "results.json"):
        assert (tmp_path / "broken" / name).read_bytes() == (tmp_path / "unbroken" / name).read_bytes()
    results = read_json(tmp_path / "broken" / "results.json")
    assert results["loss_after"] != results["loss_before"]
    assert results["placement_gap"] < 1e-6


def test_sigterm_makes_a_real_process_checkpoint_and_another_process_resume(folders, tmp_path, capsys):
    recipe = RECIPES["marker-leakage"]
    settings = replace(tiny_settings(recipe, folders), epochs=60)
    progress = tmp_path / "progress"
    progress.touch()
    cell = {
        f"EPM_CELL_{name.upper()}": ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
        for name, value in asdict(settings).items()
    }
    places = {"EPM_OUTPUT_DIR": tmp_path / "broken", "EPM_RUN_DIR": tmp_path, "EPM_PROGRESS": progress}
    command = [sys.executable, "-m", "epm_recipes", recipe.name, "data", "train", "--preset", "cpu"]
    with subprocess.Popen(command, cwd=PACKAGE.parent, env={**os.environ, **cell, **places}) as step:
        while "loss" not in progress.read_text() and step.poll() is None:
            time.sleep(0.01)
        step.send_signal(signal.SIGTERM)
    assert step.returncode == 143
    last = json.loads(progress.read_text().splitlines()[-1])
    assert last.keys() == {"step", "total", "loss"} and last["step"] < last["total"]

    for name in ("broken", "unbroken"):
        recipe.run(Job(settings, tmp_path / name, tmp_path), ["data", "train"])
    assert f"Resuming after step {last['step']}." in capsys.readouterr().out
    assert (tmp_path / "broken" / ADAPTER).read_bytes() == (tmp_path / "unbroken" / ADAPTER).read_bytes()
