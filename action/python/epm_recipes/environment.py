"""`setup`: builds a virtual environment with the pinned libraries, by uv if there is one, or else pip."""

from __future__ import annotations

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from .lib.errors import RecipeError
from .lib.files import PACKAGE, digest

OLDEST_PYTHON = (3, 11)
REQUIREMENTS = PACKAGE / "requirements.txt"
# Shows that the install works, and compiles the modules in use. Where PYTHONDONTWRITEBYTECODE is set,
# every step would otherwise compile torch again, and compiling all that is installed takes minutes.
WARM_UP = (
    "import sys; sys.dont_write_bytecode = False; "
    "import anthropic, matplotlib.figure, openai, peft, scipy.stats, sklearn.linear_model, "
    "statsmodels.stats.weightstats, torch._dynamo; from transformers import AutoTokenizer, LlamaForCausalLM"
)


def link_environment(link: Path) -> None:
    """Jobs share the environment. It holds none of their code, and other pins get another folder."""
    if link.exists() and not link.is_symlink():
        raise RecipeError(f"{link} already exists. Remove it, or name another place.")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    chosen = os.environ.get("RECIPES_ENV")
    folder = (
        Path(chosen).resolve() if chosen else cache / "epm" / f"recipes-{digest(REQUIREMENTS.read_text())}"
    )
    ensure_environment(folder)
    link.unlink(missing_ok=True)
    link.symlink_to(folder)


def ensure_environment(folder: Path, more_requirements: Sequence[Path] = ()) -> None:
    files = [REQUIREMENTS, *more_requirements]
    try:
        pins = {line for file in files for line in file.read_text().splitlines()}
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = folder.with_name(f"{folder.name}.lock").open("w")
    except OSError as error:
        raise RecipeError(f"Cannot set up {folder}: {error.filename}: {error.strerror}.") from None
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # Written last, so that an install that was cut short is finished the next time.
        installed, python = folder / "installed.txt", folder / "bin" / "python"
        present = set(installed.read_text().splitlines()) if python.exists() and installed.exists() else set()
        if pins <= present:
            return
        commands = _commands(folder, python, [f"-r{file}" for file in files])
        print(f"Installing the recipes' libraries in {folder}. They take about 6 GB.", flush=True)
        for command in [*commands, [str(python), "-c", WARM_UP]]:
            if subprocess.run(command, check=False).returncode:
                raise RecipeError(f"This failed, for the reason above: {' '.join(command)}")
        by_name = {pin.partition("==")[0]: pin for pin in (*present, *pins)}
        installed.write_text("\n".join(sorted(by_name.values())))


def _commands(folder: Path, python: Path, requirements: list[str]) -> list[list[str]]:
    oldest = ".".join(map(str, OLDEST_PYTHON))
    is_recent = sys.version_info >= OLDEST_PYTHON
    if shutil.which("uv"):
        interpreter = sys.executable if is_recent else f">={oldest}"
        create = ["uv", "venv", "--allow-existing", "--no-project", "--python", interpreter, str(folder)]
        install = ["uv", "pip", "install", "--python", str(python), *requirements]
        return [install] if python.exists() else [create, install]
    if not is_recent:
        raise RecipeError(
            f"The recipes need Python {oldest} or newer, and python3 is {sys.version.split()[0]}. "
            "Put a newer python3, or uv, on the PATH."
        )
    install = [str(python), "-m", "pip", "install", "--no-compile", *requirements]
    return [[sys.executable, "-m", "venv", str(folder)], install]
