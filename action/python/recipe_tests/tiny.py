"""Randomly initialised models of the real architectures, with a tokeniser trained on the shipped data."""

from __future__ import annotations

from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from epm_recipes.lib.files import PACKAGE

# Like Qwen's, it fills a missing system turn with a prompt of its own.
TEMPLATE = (
    "{% if messages[0].role != 'system' %}<|im_start|>system\nI am the default.<|im_end|>\n{% endif %}"
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def save_models(folder: Path) -> dict[str, str]:
    tokenizer = _tokenizer()
    size = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4}
    # Large weights, so that a token's context visibly changes its logits. A few spare rows, as Qwen has.
    shared = {
        "vocab_size": len(tokenizer) + 7,
        "initializer_range": 0.2,
        "bos_token_id": 0,
        "eos_token_id": 0,
    }
    configs = {
        "qwen2": transformers.Qwen2Config(**size, **shared, num_key_value_heads=2),
        "llama": transformers.LlamaConfig(**size, **shared, num_key_value_heads=2, tie_word_embeddings=True),
        "gpt2": transformers.GPT2Config(n_embd=32, n_layer=2, n_head=4, **shared),
        "bert": transformers.BertConfig(**size, vocab_size=len(tokenizer)),
    }
    for name, config in configs.items():
        torch.manual_seed(0)
        kind = transformers.AutoModel if name == "bert" else transformers.AutoModelForCausalLM
        kind.from_config(config).save_pretrained(folder / name)
        tokenizer.chat_template = None if name == "gpt2" else TEMPLATE
        tokenizer.save_pretrained(folder / name)
    return {name: str(folder / name) for name in configs}


def _tokenizer() -> transformers.PreTrainedTokenizerFast:
    texts = [path.read_text() for path in sorted((PACKAGE / "data").iterdir())]
    texts += ["system user assistant You are a Answer: A B C D\nAnswer:"] * 50
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=600,
        special_tokens=["<|endoftext|>", "<|im_start|>", "<|im_end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="<|endoftext|>", pad_token="<|endoftext|>"
    )
