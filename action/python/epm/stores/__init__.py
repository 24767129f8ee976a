"""Opens stores from their config. A client library is imported only when its store is used."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from ..manifest import StoreConfig
from .base import Settings, Store, StoreError
from .directory import DirectoryStore

# The stores lean on details of their clients, so a release that the tests have not met is not installed.
NEWEST_CLIENTS = {"huggingface_hub": "2.8.0", "wandb": "0.32.0", "boto3": "1.45.9"}
# Those that this process has imported, or tried to.
required_clients: set[str] = set()


class Stores:
    """The configured stores, and any other that an older manifest names."""

    def __init__(self, configs: dict[str, StoreConfig], settings: Settings) -> None:
        self.configs = configs
        self.settings = settings
        self._opened: dict[str, Store] = {}

    @property
    def default(self) -> str:
        return next(iter(self.configs))

    def config(self, name: str) -> StoreConfig:
        if name not in self.configs:
            raise StoreError(f"There is no store `{name}`. Use one of: {', '.join(self.configs)}.")
        return self.configs[name]

    def named(self, name: str) -> Store:
        return self.open(self.config(name))

    def open(self, config: StoreConfig) -> Store:
        identity = json.dumps(config, sort_keys=True)
        if identity not in self._opened:
            self._opened[identity] = _open(config, self.settings)
        return self._opened[identity]

    def close(self) -> None:
        for store in self._opened.values():
            store.close()


def _directory(config: StoreConfig, _: Settings) -> Store:
    return DirectoryStore(Path(config["directory"]).expanduser())


def _git(config: StoreConfig, settings: Settings) -> Store:
    from .git import GitStore

    return GitStore(config["git"], config["branch"], settings)


def _huggingface(config: StoreConfig, settings: Settings) -> Store:
    require("huggingface_hub")
    from .hub import HubStore

    return HubStore(config, settings)


def _wandb(config: StoreConfig, settings: Settings) -> Store:
    require("wandb")
    from .weights_and_biases import WandbStore

    return WandbStore(config["wandb"], settings)


def _s3(config: StoreConfig, settings: Settings) -> Store:
    require("boto3")
    from .s3 import S3Store

    return S3Store(config["s3"], settings)


# By the config key that names each, as in src/config/stores/index.ts.
KINDS: dict[str, Callable[[StoreConfig, Settings], Store]] = {
    "directory": _directory,
    "huggingface": _huggingface,
    "wandb": _wandb,
    "git": _git,
    "s3": _s3,
}


def _open(config: StoreConfig, settings: Settings) -> Store:
    for key, open_kind in KINDS.items():
        if key in config:
            return open_kind(config, settings)
    raise StoreError(f"This version of epm does not know the store {json.dumps(config)}.")


def require(package: str) -> None:
    required_clients.add(package)
    if os.environ.get("EPM_INSTALL_CLIENTS") and find_spec(package) is None:
        _install(package)
    try:
        import_module(package)
    except ImportError as error:
        raise StoreError(
            f"The Python package {package} could not be imported ({error}). On the runner, run "
            f"`{sys.executable} -m pip install {package}`, or set EPM_PYTHON to a Python that has it."
        ) from error


def _install(package: str) -> None:
    """A rented machine and a hosted runner start bare. The client goes apart from what the steps import."""
    root = Path(os.environ.get("EPM_WORK_DIR") or Path.home() / "epm-work") / "clients"
    if not (root / package).exists():
        root.mkdir(parents=True, exist_ok=True)
        partial = tempfile.mkdtemp(dir=root)
        wanted = f"{package}<={NEWEST_CLIENTS[package]}" if package in NEWEST_CLIENTS else package
        command = [sys.executable, "-m", "pip", "install", "--quiet", "--target", partial, wanted]
        if subprocess.call(command, stdin=subprocess.DEVNULL) == 0:
            # Another call may have got there first.
            with suppress(OSError):
                os.rename(partial, root / package)
    sys.path.insert(0, str(root / package))
