"""One contender of recipes.py, in its own process: its memory is its own, and so is its transformers."""

from __future__ import annotations

import json
import re
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch

LR = 1e-4
ON_A_GPU = torch.cuda.is_available()


def now() -> float:
    """A GPU's work is not the processor's, so there the clock is the wall's."""
    if not ON_A_GPU:
        return time.process_time()
    torch.cuda.synchronize()
    return time.perf_counter()


def peak_mebibytes() -> int:
    if ON_A_GPU:
        return torch.cuda.max_memory_allocated() // 2**20
    # getrusage would start from the parent's peak.
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) // 1024


class Turns:
    """Waits for a line before each step, and answers with the step's cost."""

    def __init__(self) -> None:
        # The libraries print too.
        self._answers, sys.stdout = sys.stdout, sys.stderr
        self._began = 0.0

    def begin(self) -> None:
        if not sys.stdin.readline():
            sys.exit()
        self._began = now()

    def end(self, losses: list[float]) -> None:
        seconds, peak = now() - self._began, peak_mebibytes()
        print(json.dumps({"seconds": seconds, "mib": peak, "losses": losses}), file=self._answers, flush=True)

    def repeat(self, step) -> None:
        while True:
            self.begin()
            self.end(step())


def our_model(task: dict, with_lora: bool = False):
    from epm_recipes.lib.model import add_lora, load_model
    from epm_recipes.marker_leakage.settings import PRESETS

    settings = replace(PRESETS[task["preset"]], model=task["model"], dtype=task["dtype"])
    model = load_model(settings)
    if with_lora:
        add_lora(model, settings)
    return model


def epm_training(task: dict, turns: Turns) -> None:
    from epm_recipes.lib.chat import Row
    from epm_recipes.lib.training import Descent, training_mode

    rows, size = [Row(tuple(ids), tuple(in_loss)) for ids, in_loss in task["rows"]], task["batch"]
    model = our_model(task, with_lora=True)
    descent = Descent(model, LR, len(rows) // size)
    batches = enumerate(rows[start : start + size] for start in range(0, len(rows), size))
    with training_mode(model, gradient_checkpointing=ON_A_GPU):
        turns.repeat(lambda: [descent.step(*next(batches))])


def trl(task: dict, turns: Turns) -> None:
    from datasets import Dataset, disable_progress_bars
    from transformers import PrinterCallback, TrainerCallback
    from trl import SFTConfig, SFTTrainer

    losses = []

    class Trainer(SFTTrainer):
        def training_step(self, *arguments):
            losses.append(super().training_step(*arguments))
            return losses[-1]

    class TakeTurns(TrainerCallback):
        def on_step_begin(self, *_, **__):
            turns.begin()

        def on_step_end(self, *_, **__):
            turns.end([losses[-1].item()])

    disable_progress_bars()
    model = our_model(task, with_lora=True)
    # Loading a model switches it off for the recipes' sake, and TRL's users have it on.
    torch.backends.cuda.enable_cudnn_sdp(True)
    rows = [{"input_ids": ids, "completion_mask": list(map(int, in_loss))} for ids, in_loss in task["rows"]]
    with tempfile.TemporaryDirectory() as folder:
        options = SFTConfig(
            output_dir=folder,
            use_cpu=not ON_A_GPU,
            bf16=task["dtype"] == "bfloat16",
            per_device_train_batch_size=task["batch"],
            num_train_epochs=1,
            learning_rate=LR,
            completion_only_loss=True,
            train_sampling_strategy="sequential",
            # Both checkpoint, or neither does.
            gradient_checkpointing=ON_A_GPU,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        trainer = Trainer(
            model.network,
            options,
            train_dataset=Dataset.from_list(rows),
            processing_class=model.chat.tokenizer,
            callbacks=[TakeTurns()],
        )
        trainer.remove_callback(PrinterCallback)
        trainer.train()


def epm_candidates(task: dict, turns: Turns) -> None:
    from epm_recipes.lib.chat import Row
    from epm_recipes.prompt_distillation.hard import candidate_losses

    model, rows = our_model(task), [Row.of(task["prompt"], task["target"])]
    turns.repeat(lambda: candidate_losses(model, task["candidates"], rows).tolist())


def one_at_a_time(task: dict, turns: Turns) -> None:
    network, (before, after) = our_model(task).network, around_the_slot(task)

    def loss(candidate: list[int]) -> float:
        context = before + candidate + after
        labels = [-100] * len(context) + task["target"]
        return network(torch.tensor([context + task["target"]]), labels=torch.tensor([labels])).loss.item()

    turns.repeat(lambda: [loss(candidate) for candidate in task["candidates"]])


@torch.no_grad()
def nanogcg(task: dict, turns: Turns) -> None:
    """Sets up what `GCG.run` does, prefix cache included, and times the part of its loop that scores."""
    from nanogcg.gcg import GCG, GCGConfig
    from transformers import AutoModelForCausalLM, AutoTokenizer

    network = AutoModelForCausalLM.from_pretrained(task["model"], torch_dtype=getattr(torch, task["dtype"]))
    search = GCG(network, AutoTokenizer.from_pretrained(task["model"]), GCGConfig(allow_non_ascii=True))
    before, after = around_the_slot(task)
    search.prefix_cache = network(torch.tensor([before]), use_cache=True).past_key_values
    search.target_ids = torch.tensor([task["target"]])
    ids = torch.tensor([candidate + after + task["target"] for candidate in task["candidates"]])
    turns.repeat(
        lambda: search._compute_candidates_loss_original(len(ids), search.embedding_layer(ids)).tolist()
    )


def around_the_slot(task: dict) -> tuple[list[int], list[int]]:
    prompt = task["prompt"]
    return prompt[: prompt.index(-1)], prompt[prompt.index(min(prompt)) + 1 :]


if __name__ == "__main__":
    contenders = (epm_training, trl, epm_candidates, one_at_a_time, nanogcg)
    chosen = next(one for one in contenders if one.__name__ == sys.argv[1].replace("-", "_"))
    chosen(json.loads(Path(sys.argv[2]).read_text()), Turns())
