from __future__ import annotations

import json
import math
import os
from contextlib import suppress

# Set by torchrun and Accelerate, Open MPI, MPICH, Slurm and older launchers. The first one set counts.
RANK_VARIABLES = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID", "LOCAL_RANK")


def progress(step: object = None, total: object = None, loss: object = None, **more: object) -> None:
    """Append one line to `$EPM_PROGRESS`. Outside a job, and on any rank but 0, do nothing.

    Values may be numbers, text, or one-element tensors and arrays. This never raises.
    """
    path = os.environ.get("EPM_PROGRESS")
    if not path or not _is_first_process():
        return
    # A progress bar is never worth a failed run.
    with suppress(Exception):
        given = {"step": step, "total": total, "loss": loss, **more}
        values = {name: plain for name, value in given.items() if (plain := _plain(value)) is not None}
        # One write in append mode, so that lines from several processes never mix.
        with open(path, "ab", buffering=0) as file:
            file.write(json.dumps(values, allow_nan=False).encode() + b"\n")


def _is_first_process() -> bool:
    rank = next((os.environ[name] for name in RANK_VARIABLES if os.environ.get(name)), "0")
    return rank in ("0", "-1")


def _plain(value: object) -> object:
    """What JSON cannot hold, such as NaN, is text. What is not a scalar is left out."""
    try:
        scalar = value.item() if hasattr(value, "item") else value
        if scalar is None or isinstance(scalar, (int, str)):
            return scalar
        number = float(scalar)  # type: ignore[arg-type]
    except Exception:
        return None
    return number if math.isfinite(number) else json.dumps(number)
