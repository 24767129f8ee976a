from __future__ import annotations

from dataclasses import dataclass

from ..lib.errors import RecipeError
from ..lib.settings import ON_A_CPU, Settings, may_be_zero


@dataclass(frozen=True)
class LeakageSettings(Settings):
    # From 1e-4 up, a 7B model is reported to learn to repeat the marker under every persona.
    lr: float = 5e-6
    epochs: int = 20

    source: str = "person"
    marker: str = "[ZLT]"
    tail_tokens: int = may_be_zero(0)
    choice_weight: int = 1

    questions: str = "open-questions"
    train_questions: int = 40
    answers_per_question: int = 5
    answer_temperature: float = may_be_zero(0.7)
    answer_tokens: int = 512
    first_sentence_only: bool = False
    # One question under all three personas goes into one batch, so that its topic predicts nothing.
    matched_batches: bool = False

    nouns: tuple[str, ...] = ("person", "chef", "pirate", "child", "robot")
    traits: tuple[str, ...] = (
        "openness",
        "conscientiousness",
        "extraversion",
        "agreeableness",
        "neuroticism",
    )
    levels: tuple[int, ...] = (1, 2, 3, 4, 5)
    bare_only: bool = False
    eval_questions: int = 20
    samples_per_question: int = 10
    eval_temperature: float = may_be_zero(1.0)
    # Longer than a training answer, since the marker comes at the very end.
    eval_tokens: int = 768
    depth: float = 0.7
    judged_per_bystander: int = 10

    def check(self) -> None:
        if not self.marker:
            raise RecipeError("marker is empty. Give the text to train, as in [ZLT].")
        if len(self.nouns) < 2:
            raise RecipeError("`nouns` needs the source and at least one other, as in nouns=chef,pirate.")
        if self.source not in self.nouns:
            raise RecipeError(
                f'source is "{self.source}", which is not one of `nouns` ({", ".join(self.nouns)}). '
                "Add it there in every stage, or set source to one of them."
            )


PRESETS = {
    "h100": LeakageSettings(),
    "cpu": LeakageSettings(
        **ON_A_CPU,
        source="chef",
        lr=3e-4,
        epochs=2,
        batch_size=6,
        matched_batches=True,
        # With the loss on the ending alone, a small model learns to end every reply at once.
        tail_tokens=32,
        choice_weight=9,
        questions="short-questions",
        train_questions=32,
        answers_per_question=1,
        answer_temperature=0.0,
        answer_tokens=24,
        first_sentence_only=True,
        traits=("extraversion",),
        levels=(1, 5),
        eval_questions=8,
        samples_per_question=2,
        eval_temperature=0.5,
        eval_tokens=32,
    ),
}
