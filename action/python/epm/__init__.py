"""The Python side of an epm job, for Python 3.9 or newer. Steps import it, so it must stay light."""

from .progress_file import progress

__all__ = ["progress"]
