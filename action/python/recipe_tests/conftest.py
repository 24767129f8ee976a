from __future__ import annotations

import os

# Before the libraries read them. No test may download anything.
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_PROGRESS_BARS="1", OMP_NUM_THREADS="1")

import pytest

from epm_recipes.lib.chat import Chat
from epm_recipes.lib.model import Model, load_chat, load_model
from epm_recipes.lib.settings import Settings

from . import tiny
from .stand_ins import AnthropicStandIn, serving


@pytest.fixture(scope="session")
def folders(tmp_path_factory) -> dict[str, str]:
    return tiny.save_models(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="session")
def settings(folders) -> Settings:
    return Settings(model=folders["qwen2"], dtype="float32", lora_rank=2, lora_alpha=4, pack_tokens=96)


@pytest.fixture(scope="session")
def chat(settings) -> Chat:
    return load_chat(settings.model)


@pytest.fixture
def model(settings) -> Model:
    return load_model(settings)


@pytest.fixture
def anthropic_api(monkeypatch):
    with serving(AnthropicStandIn()) as api:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "for-the-stand-in")
        monkeypatch.setattr("epm_recipes.lib.judge.SECONDS_BETWEEN_POLLS", 0)
        yield api
