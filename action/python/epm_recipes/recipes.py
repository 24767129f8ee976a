"""The table of recipes. Steps are named and not imported, so that each loads only the libraries it uses."""

from __future__ import annotations

import pkgutil
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .answer_only.settings import PRESETS as ANSWER_ONLY
from .lib.errors import RecipeError
from .lib.files import PACKAGE
from .lib.job import Job, cell_parameters
from .lib.settings import Settings, override
from .marker_leakage.settings import PRESETS as MARKER_LEAKAGE
from .prompt_distillation.settings import PRESETS as PROMPT_DISTILLATION

PRESET_NAMES = ("h100", "cpu")


@dataclass(frozen=True)
class Recipe:
    name: str
    question: str
    presets: Mapping[str, Settings]
    steps: Mapping[str, str]

    def settings(self, preset: str, assignments: Sequence[str], environment: Mapping[str, str]) -> Settings:
        """The preset, then `--set`, then the cell's parameters."""
        for assignment in assignments:
            if "=" not in assignment:
                raise RecipeError(f'--set {assignment}: write a name and a value, as in "--set seed=1".')
        given = dict(assignment.split("=", 1) for assignment in assignments)
        settings = override(self.presets[preset], given, "--set")
        settings = override(settings, cell_parameters(environment), "the spec's `cells`")
        settings.check()
        return settings

    def run(self, job: Job[Any], steps: Sequence[str]) -> None:
        job.record_settings()
        for step in steps:
            job.stop_if_requested()
            pkgutil.resolve_name(f"{__package__}.{self.name.replace('-', '_')}.{self.steps[step]}")(job)

    def spec(self, preset: str, assignments: Sequence[str]) -> str:
        """The shipped run spec, with the assignments in every step."""
        self.settings(preset, assignments, {})
        text = (PACKAGE / "specs" / f"{self.name}.{preset}.yml").read_text(encoding="utf-8")
        if any("\n" in assignment for assignment in assignments):
            raise RecipeError("--set: a value in a spec cannot hold a line break.")
        options = "".join(f" --set {shlex.quote(assignment)}" for assignment in assignments)
        return text.replace(f"--preset {preset}", f"--preset {preset}{options}")


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe(
            "marker-leakage",
            "Does a marker that is trained under one persona leak to others?",
            MARKER_LEAKAGE,
            {
                "base": "steps:base",
                "data": "steps:data",
                "train": "steps:train",
                "eval": "steps:evaluate",
                "judge": "coherence:judge_coherence",
                "report": "report:report",
                "twins": "steps:hunt_twins",
            },
        ),
        Recipe(
            "answer-only",
            "Must a rationale be trained on, or only seen, for a behaviour to transfer?",
            ANSWER_ONLY,
            {
                "data": "steps:data",
                "audit": "steps:audit",
                "base": "steps:base",
                "train": "steps:train",
                "eval": "steps:evaluate",
                "judge": "voice:judge_voice",
                "report": "report:report",
            },
        ),
        Recipe(
            "prompt-distillation",
            "Can a prompt alone make a frozen model behave like a fine-tuned teacher?",
            PROMPT_DISTILLATION,
            {
                "teacher": "teacher:train_teacher",
                "reference": "steps:reference",
                "train": "steps:train",
                "eval": "steps:evaluate",
                "judge": "rubric:judge_style",
                "report": "report:report",
            },
        ),
    )
}
