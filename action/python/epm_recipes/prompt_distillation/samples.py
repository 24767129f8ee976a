"""Finds what the teacher, the base model and each trained prompt said to the held-out questions."""

from __future__ import annotations

from ..lib.errors import RecipeError
from ..lib.files import Record, read_records
from ..lib.job import Cell, Job
from .settings import DistillationSettings


def prompt_cells(job: Job[DistillationSettings]) -> dict[str, Cell]:
    """Named by their kind, and by whatever else tells the cells of a kind apart."""
    named = {}
    for kind in ("soft", "hard"):
        cells = job.cells(kind)
        for cell in cells:
            varied = [
                f"{name}={value}"
                for name, value in cell.settings.items()
                if any(other.settings[name] != value for other in cells)
            ]
            named[" ".join([kind, *varied])] = cell
    if not named:
        raise RecipeError('No prompt has been trained. This step needs a stage named "soft" or "hard".')
    return named


def held_out_samples(job: Job[DistillationSettings]) -> dict[str, list[Record]]:
    stage = job.only_cell("teacher").folder
    return {
        **{name: read_records(stage / f"{name}.jsonl") for name in ("base", "teacher")},
        **{name: read_records(cell.folder / "samples.jsonl") for name, cell in prompt_cells(job).items()},
    }
