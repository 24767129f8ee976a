"""Asks a model many questions, wherever the settings say it runs, and keeps the answers over a restart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from .chat import Chat
from .files import Record, file_digest
from .generation import Generator, LocalGenerator, Reply, Request, Sampling
from .job import Job
from .model import Model, adapter_weights, load_chat, load_model
from .settings import Settings


class Sampler:
    """Loads nothing until it is needed: with a server, or on a resumed run, the weights may never be."""

    def __init__(self, job: Job[Any], adapter: Path | None = None, settings: Settings | None = None) -> None:
        self._job, self._adapter = job, adapter
        self._settings: Settings = settings or job.settings
        self.identity = (self._settings.model, adapter and file_digest(adapter_weights(adapter)))

    @cached_property
    def chat(self) -> Chat:
        return load_chat(self._settings.model)

    @cached_property
    def model(self) -> Model:
        return load_model(self._settings, self._adapter)

    @cached_property
    def generator(self) -> Generator:
        if not self._settings.server_url:
            return LocalGenerator(self.model, self._settings.generation_batch)
        from .server import ServerGenerator

        return ServerGenerator(self._settings, self._adapter)

    def sample(
        self, task: str, requests: Sequence[Request], sampling: Sampling, slot: torch.Tensor | None = None
    ) -> list[Reply]:
        """A soft prompt is always run in this process, as a server takes only ids."""
        size = self._settings.generation_batch

        def work(chunk: Sequence[Request]) -> list[Record]:
            generator = self.generator if slot is None else LocalGenerator(self.model, size, slot)
            return [asdict(reply) for reply in generator.generate(chunk, sampling)]

        inputs = (self.identity, sampling, None if slot is None else slot.tolist())
        return [Reply(**record) for record in self._job.in_chunks(task, requests, work, size, inputs)]
