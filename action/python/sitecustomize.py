"""Lets epm ask a stalled step for its Python stacks. Python imports this from a step's PYTHONPATH."""

import faulthandler
import os
import sys
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

# Linux's SIGURG, which every other program ignores. The `signal` module would slow each start.
with suppress(Exception):
    if sys.platform == "linux":
        faulthandler.register(23, all_threads=True)

# This file hides the interpreter's own, if it has one.
_here = os.path.dirname(os.path.abspath(__file__))
_paths = [os.path.abspath(path) for path in sys.path]
_later = _paths[_paths.index(_here) :] if _here in _paths else []
_hidden = PathFinder.find_spec(__name__, [path for path in _later if path != _here])
if _hidden and _hidden.loader:
    _hidden.loader.exec_module(module_from_spec(_hidden))
