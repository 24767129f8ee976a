"""Reports a Transformers `Trainer`'s progress: `Trainer(..., callbacks=[EpmCallback()])`."""

from __future__ import annotations

import time
from typing import Any

from transformers import TrainerCallback

from .progress_file import progress

SECONDS_BETWEEN_LINES = 1.0


class EpmCallback(TrainerCallback):  # type: ignore[misc]
    """Writes the step about once a second, and the loss whenever the Trainer logs it."""

    def __init__(self) -> None:
        self._written_at = 0.0

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._write(state, {})

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step == state.max_steps or self._is_due():
            self._write(state, {})

    def on_prediction_step(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # A long evaluation is not a stall.
        if self._is_due():
            self._write(state, {})

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        self._write(state, logs or {})

    def _is_due(self) -> bool:
        return time.monotonic() - self._written_at >= SECONDS_BETWEEN_LINES

    def _write(self, state: Any, logs: dict[Any, object]) -> None:
        if state.is_world_process_zero:
            self._written_at = time.monotonic()
            values = {str(name): value for name, value in logs.items()}
            # An evaluation without training has no steps to count.
            progress(**{**values, "step": state.global_step, "total": state.max_steps or None})
