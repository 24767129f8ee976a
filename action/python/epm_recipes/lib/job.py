"""A step's view of epm's job contract. No other file reads an `EPM_*` variable."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from epm import progress

from .errors import RecipeError
from .files import Record, digest, read_json, write_json
from .settings import S

T = TypeVar("T")

CELL_PREFIX = "EPM_CELL_"
SECONDS_BETWEEN_LOG_LINES = 10


class Stopped(Exception):
    """SIGTERM arrived, and everything needed to resume is on disk."""


@dataclass(frozen=True)
class Cell:
    """A finished cell of an earlier stage."""

    folder: Path
    settings: Record


def cell_parameters(environment: Mapping[str, str]) -> dict[str, str]:
    return {
        name.removeprefix(CELL_PREFIX).lower(): value
        for name, value in environment.items()
        if name.startswith(CELL_PREFIX)
    }


@dataclass
class Job(Generic[S]):
    settings: S
    output: Path
    run_folder: Path
    stop_requested: bool = False
    _last_logged: float = field(default=0.0, repr=False)

    @classmethod
    def from_environment(cls, settings: S) -> Job[S]:
        for name in ("EPM_OUTPUT_DIR", "EPM_RUN_DIR"):
            if not os.environ.get(name):
                raise RecipeError(
                    f"{name} is not set. Outside epm, set EPM_RUN_DIR to a folder, "
                    "and EPM_OUTPUT_DIR to $EPM_RUN_DIR/STAGE/CELL."
                )
        output, run_folder = Path(os.environ["EPM_OUTPUT_DIR"]), Path(os.environ["EPM_RUN_DIR"])
        job = cls(settings, output, run_folder)
        signal.signal(signal.SIGTERM, lambda *_: setattr(job, "stop_requested", True))
        return job

    def stop_if_requested(self) -> None:
        if self.stop_requested:
            raise Stopped

    def record_settings(self) -> None:
        """A cell's folder name is lossy, so later stages learn its parameters from this file."""
        write_json(self.output / "settings.json", asdict(self.settings))

    def report(self, metrics: Record) -> None:
        """Adds to what the cell's earlier steps reported."""
        path = self.output / "results.json"
        write_json(path, {**(read_json(path) if path.exists() else {}), **metrics})

    def progress(self, task: str, step: int, total: int, loss: float | None = None) -> None:
        progress(step=step, total=total, loss=loss)
        if step == total or time.monotonic() - self._last_logged > SECONDS_BETWEEN_LOG_LINES:
            self._last_logged = time.monotonic()
            print(f"{task}: {step}/{total}" + ("" if loss is None else f", loss {loss:.4f}"), flush=True)

    def cells(self, stage: str) -> list[Cell]:
        """Empty if the stage did not run. A dropped cell is absent."""
        paths = sorted((self.run_folder / stage).glob("*/settings.json"))
        cells = [Cell(path.parent, read_json(path)) for path in paths]
        for cell in cells:
            if cell.settings["model"] != self.settings.model:
                raise RecipeError(
                    f"{cell.folder} was made with {cell.settings['model']}, and this step has "
                    f"{self.settings.model}. Give every step the same model."
                )
        return cells

    def required_cells(self, stage: str) -> list[Cell]:
        cells = self.cells(stage)
        if not cells:
            raise RecipeError(
                f'{self.run_folder / stage} holds no cell. This step needs an earlier stage named "{stage}" '
                "that delivers settings.json."
            )
        return cells

    def only_cell(self, stage: str) -> Cell:
        cells = self.required_cells(stage)
        if len(cells) > 1:
            raise RecipeError(f'The stage "{stage}" has {len(cells)} cells. Give it one.')
        return cells[0]

    def resume_path(self, task: str, inputs: object) -> Path:
        """Named after the settings and inputs, so that a changed plan never resumes from stale work."""
        folder = self.output / "resume"
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{task}-{digest(self.settings, inputs)}"

    def in_chunks(
        self,
        task: str,
        items: Sequence[T],
        work: Callable[[Sequence[T]], list[Record]],
        size: int,
        depends_on: object = None,
    ) -> list[Record]:
        """Does `work` a chunk at a time, and skips the chunks that an earlier attempt finished."""
        folder = self.resume_path(task, (items, size, depends_on))
        records: list[Record] = []
        for start in range(0, len(items), size):
            saved = folder / f"{start}.json"
            if not saved.exists():
                self.stop_if_requested()
                write_json(saved, work(items[start : start + size]))
                self.progress(task, min(start + size, len(items)), len(items))
            records += read_json(saved)
        return records
