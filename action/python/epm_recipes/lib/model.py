"""A causal language model on the best device there is, with its chat format and its LoRA adapter."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from .chat import Chat
from .errors import RecipeError
from .packing import Pack
from .settings import Settings

ADAPTER_WEIGHTS = "adapter_model.safetensors"


@dataclass
class Model:
    network: Any
    chat: Chat
    pack_tokens: int

    @property
    def device(self) -> torch.device:
        return self.embeddings.device

    @property
    def embeddings(self) -> torch.Tensor:
        weight: torch.Tensor = self.network.get_input_embeddings().weight
        return weight

    def tensor(self, values: Sequence[Any]) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.device)

    def run(self, pack: Pack, logits_at: Sequence[int], slot: torch.Tensor | None = None, **more: Any) -> Any:
        """Only the tokens at `logits_at` go through the output layer. `slot` holds a soft prompt."""
        self.check_length(max(pack.positions) + 1)
        ids = self.tensor(pack.ids)
        vectors = self.network.get_input_embeddings()(ids.clamp(min=0))
        if min(pack.ids) < 0:
            if slot is None:
                raise ValueError("These rows have a soft prompt's slot, and no vectors were given for it.")
            vectors = torch.where(ids[:, None] < 0, slot.to(vectors.dtype)[(-1 - ids).clamp(min=0)], vectors)
        # An additive mask means the same to every attention implementation; a boolean one does not.
        mask = torch.where(pack.visible(self.device), 0.0, -torch.inf).to(vectors.dtype)
        return self.forward(
            inputs_embeds=vectors[None],
            position_ids=self.tensor([pack.positions]),
            attention_mask=mask[None, None],
            logits_to_keep=self.tensor(logits_at),
            **{"use_cache": False, **more},
        )

    def forward(self, **inputs: Any) -> Any:
        # An adapter's weights stay in float32 for the optimiser's sake, and are multiplied in bfloat16.
        with torch.autocast(self.device.type, torch.bfloat16, self.embeddings.dtype == torch.bfloat16):
            return self.network(**inputs)

    def check_length(self, tokens: int) -> None:
        config = self.network.config
        # A pack's mask replaces the model's own, and knows nothing of a sliding window.
        limit = getattr(config, "sliding_window", None) or config.max_position_embeddings
        if tokens > limit:
            raise RecipeError(
                f"A row has {tokens} tokens, and {config.name_or_path} attends to {limit}. "
                "Shorten the questions, or lower the token limits in the settings."
            )


def load_model(settings: Settings, adapter: Path | None = None) -> Model:
    """The weights come frozen. An adapter is not merged: bfloat16 would round a small update away."""
    device = best_device()
    # cuDNN's attention plans anew for every shape, and here nearly every call has another.
    torch.backends.cuda.enable_cudnn_sdp(False)
    chat = load_chat(settings.model)
    network: Any = AutoModelForCausalLM.from_pretrained(settings.model, dtype=_dtype(settings.dtype, device))
    if adapter:
        from peft import PeftModel

        network = PeftModel.from_pretrained(network, adapter_weights(adapter).parent)
    network.to(device).requires_grad_(False).eval()
    return Model(network, chat, settings.pack_tokens)


def load_chat(model: str) -> Chat:
    try:
        return Chat(AutoTokenizer.from_pretrained(model))
    except (OSError, ValueError) as error:
        raise RecipeError(
            f'Cannot load the model "{model}". Give a folder, or a name on the Hugging Face Hub '
            f"that this machine can download. {str(error).splitlines()[0]}"
        ) from None


def adapter_weights(adapter: Path) -> Path:
    path = adapter / ADAPTER_WEIGHTS
    if not path.is_file():
        raise RecipeError(f'{path} is missing. Run the train step first, and list "adapter" in `delivers`.')
    return path


def add_lora(model: Model, settings: Settings) -> None:
    """rsLoRA on every attention and MLP projection. No dropout, so that rows can share their prefixes."""
    # peft takes seconds to import, which a step without an adapter need not pay.
    from peft import LoraConfig, get_peft_model

    torch.manual_seed(settings.seed)
    config = LoraConfig(
        task_type="CAUSAL_LM",
        r=settings.lora_rank,
        lora_alpha=settings.lora_alpha,
        use_rslora=True,
        target_modules="all-linear",
    )
    model.network = get_peft_model(model.network, config)


def best_device() -> torch.device:
    # On the CPU, the step would crawl while its GPU is paid for.
    is_given_gpu = os.environ.get("CUDA_VISIBLE_DEVICES", "")[:1].isdigit() and shutil.which("nvidia-smi")
    if is_given_gpu and not torch.cuda.is_available():
        raise RecipeError(
            f"The step was given a GPU that torch cannot use. This torch needs CUDA {torch.version.cuda}: "
            "update the driver, or raise the pool's `min_cuda`."
        )
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _dtype(name: str, device: torch.device) -> torch.dtype:
    if name != "auto":
        return torch.bfloat16 if name == "bfloat16" else torch.float32
    # Emulated bfloat16 is many times slower than float32.
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if is_native else torch.float32
