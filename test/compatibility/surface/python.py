"""Prints the public surface of the Python that steps use, a fact a line."""

from __future__ import annotations

import argparse
import ast
import inspect
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import epm
from epm_recipes.__main__ import parser
from epm_recipes.recipes import RECIPES


def helper_facts() -> Iterator[str]:
    for name in epm.__all__:
        yield f"python epm.{name}"
        for index, parameter in enumerate(inspect.signature(getattr(epm, name)).parameters.values()):
            is_named = parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
            is_in_order = parameter.kind == parameter.POSITIONAL_OR_KEYWORD
            what = parameter.name if is_named else f"any {parameter.kind.description}"
            yield f"python epm.{name} takes {what}" + (f" in place {index + 1}" if is_in_order else "")
            if is_named and parameter.default is parameter.empty:
                yield f"python epm.{name} requires {what}"
    # Read and not imported, since it needs Transformers.
    for node in ast.parse(Path(epm.__file__).with_name("transformers.py").read_text()).body:
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
            yield f"python epm.transformers.{node.name}"


def command_facts(name: str, command: argparse.ArgumentParser) -> Iterator[str]:
    yield name
    for action in command._actions:
        if isinstance(action.choices, dict):
            for word, inner in action.choices.items():
                yield from command_facts(f"{name} {word}", inner)
            continue
        for flag in [] if action.dest == "help" else action.option_strings or [action.dest]:
            if action.required:
                yield f"{name} requires {flag}"
            yield f"{name} takes {flag}"
            yield from (f"{name} {flag} takes {json.dumps(choice)}" for choice in action.choices or [])


def setting_facts() -> Iterator[str]:
    for name, recipe in RECIPES.items():
        for preset in recipe.presets.values():
            yield from (f"recipes {name} setting {setting}" for setting in asdict(preset))


if __name__ == "__main__":
    print(*helper_facts(), *command_facts("recipes", parser()), *setting_facts(), sep="\n")
