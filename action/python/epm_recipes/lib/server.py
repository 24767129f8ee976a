"""Sampling from an OpenAI-compatible server, such as vLLM."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import openai

from .errors import RecipeError
from .files import file_digest
from .generation import Reply, Request, Sampling
from .model import adapter_weights
from .settings import Settings


class ServerGenerator:
    """Prompts go as token ids, so the server's own chat template and tokeniser play no part."""

    def __init__(self, settings: Settings, adapter: Path | None = None) -> None:
        self._url, self._at_once = settings.server_url, settings.generation_batch
        # Not OPENAI_API_KEY, which is for OpenAI and must not be sent to another server.
        key = os.environ.get("RECIPES_SERVER_KEY") or "none"
        self._client = openai.OpenAI(base_url=self._url, api_key=key)
        self._model = self._ensure_adapter(adapter) if adapter else settings.model

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> list[Reply]:
        with self._explained(), ThreadPoolExecutor(self._at_once) as pool:
            return list(pool.map(lambda request: self._complete(request, sampling), requests))

    def _complete(self, request: Request, sampling: Sampling) -> Reply:
        choice = self._client.completions.create(
            model=self._model,
            prompt=list(request.prompt),
            max_tokens=sampling.most_tokens,
            temperature=sampling.temperature,
            seed=request.seed,
            stop=[sampling.stop] if sampling.stop else None,
            # vLLM takes whatever is left out from the model's generation config, which is not neutral.
            top_p=1,
            extra_body={"top_k": -1, "repetition_penalty": 1},
        ).choices[0]
        return Reply(choice.text, choice.finish_reason == "stop")

    def _ensure_adapter(self, adapter: Path) -> str:
        # Named by content, so that a retrained adapter is never answered by the old one.
        name = f"adapter-{file_digest(adapter_weights(adapter))}"
        with self._explained(" For adapters, vLLM needs --enable-lora and VLLM_ALLOW_RUNTIME_LORA_UPDATING."):
            if name not in [model.id for model in self._client.models.list()]:
                body = {"lora_name": name, "lora_path": str(adapter.resolve())}
                self._client.post("/load_lora_adapter", body=body, cast_to=str)
        return name

    @contextmanager
    def _explained(self, hint: str = "") -> Iterator[None]:
        try:
            yield
        except openai.APIError as error:
            raise RecipeError(
                f"server_url {self._url}: {error.message.rstrip('.')}. Check that it ends in /v1 and serves "
                f"the model, or leave it out to generate in this process.{hint}"
            ) from None
