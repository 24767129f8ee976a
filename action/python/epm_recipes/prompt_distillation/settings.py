from __future__ import annotations

from dataclasses import dataclass

from ..lib.errors import RecipeError
from ..lib.settings import ON_A_CPU, Settings, may_be_zero, one_of


@dataclass(frozen=True)
class DistillationSettings(Settings):
    epochs: int = 3
    # A soft step's samples, so that they take one pass through the reply and not two.
    generation_batch: int = 320

    # An adapter's folder or a whole model. Empty: the adapter that the teacher stage trains.
    teacher: str = ""
    teacher_system: str = "You are a helpful assistant."
    # The same trait in words. It gives the persona direction and the judge's rubric.
    persona: str = "You are a pirate, and you talk like one."
    answers_per_question: int = 5

    kind: str = one_of("soft", "soft", "hard")
    length: int = 32
    start_from: str = "You are a helpful assistant."
    prompt_lr: float = 5e-4
    steps: int = 3000
    questions_per_step: int = 16
    samples_per_question: int = 20
    temperature: float = may_be_zero(1.0)
    reply_tokens: int = 200

    hard_steps: int = 500
    hard_rows: int = 8
    top_k: int = 256
    candidates: int = 512

    questions: str = "open-questions"
    held_out_share: float = 0.2
    eval_samples: int = 20
    checks: int = 20
    depth: float = 0.5
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"

    def check(self) -> None:
        if self.held_out_share >= 1:
            raise RecipeError("held_out_share leaves nothing to train on. Give a share under 1, as in 0.2.")
        if not self.start_from:
            raise RecipeError("start_from is empty. Give the text that the prompt starts as.")


PRESETS = {
    "h100": DistillationSettings(),
    "cpu": DistillationSettings(
        **ON_A_CPU,
        lora_rank=8,
        lora_alpha=16,
        lr=1e-3,
        batch_size=8,
        answers_per_question=1,
        length=8,
        prompt_lr=2e-2,
        steps=30,
        questions_per_step=3,
        samples_per_question=2,
        reply_tokens=24,
        hard_steps=8,
        hard_rows=2,
        top_k=32,
        candidates=24,
        questions="short-questions",
        eval_samples=3,
        checks=2,
    ),
}
