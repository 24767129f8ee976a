from __future__ import annotations

from dataclasses import dataclass

from ..lib.errors import RecipeError
from ..lib.settings import ON_A_CPU, Settings, may_be_zero, one_of
from .design import ARMS, PERSONAS


@dataclass(frozen=True)
class AnswerOnlySettings(Settings):
    lr: float = 5e-6

    source: str = "librarian"
    arm: str = one_of("persona_answer", *ARMS)
    sources: tuple[str, ...] = ("librarian", "engineer", "comedian", "detective")
    arms: tuple[str, ...] = tuple(ARMS)
    personas: tuple[str, ...] = tuple(PERSONAS)

    dataset: str = "allenai/ai2_arc:ARC-Challenge"
    # 0 takes the whole split.
    train_questions: int = may_be_zero(0)
    eval_questions: int = may_be_zero(0)
    wrong_letter: str = one_of("random", "random", "last")
    rationale_tokens: int = 256
    rationale_temperature: float = may_be_zero(0.7)
    judged_per_cell: int = 200

    def check(self) -> None:
        for name, chosen, allowed in (
            ("personas", self.personas, tuple(PERSONAS)),
            ("sources", self.sources, self.personas),
            ("source", (self.source,), self.sources),
            ("arms", self.arms, tuple(ARMS)),
        ):
            if unknown := [value for value in chosen if value not in allowed]:
                raise RecipeError(f'{name} has "{unknown[0]}". Choose from: {", ".join(allowed)}.')
        if len(self.personas) < 2:
            raise RecipeError("`personas` needs a bystander as well as the source. Add one.")


PRESETS = {
    "h100": AnswerOnlySettings(),
    "cpu": AnswerOnlySettings(
        **ON_A_CPU,
        lora_rank=8,
        lora_alpha=16,
        lr=5e-4,
        batch_size=4,
        sources=("librarian",),
        personas=("librarian", "comedian", "assistant"),
        dataset="easy-choices",
        train_questions=24,
        eval_questions=12,
        # A small model does not know which letter is right, so it cannot learn to avoid it. It can learn "D".
        wrong_letter="last",
        rationale_tokens=12,
    ),
}
