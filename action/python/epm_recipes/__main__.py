"""The command line. Everything that it imports at the top is standard library only."""

from __future__ import annotations

import argparse
import json
import os
import signal
import sys
from dataclasses import asdict
from pathlib import Path

from .environment import ensure_environment, link_environment
from .lib.errors import RecipeError
from .lib.job import Job, Stopped
from .marker_leakage.effects_command import leakage_report
from .recipes import PRESET_NAMES, RECIPES


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        "python3 -m epm_recipes", description="Three experiments that run under epm."
    )
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    tuned = argparse.ArgumentParser(add_help=False)
    tuned.add_argument("--preset", choices=PRESET_NAMES, required=True)
    tuned.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="change a setting")

    for name, recipe in RECIPES.items():
        command = commands.add_parser(name, parents=[tuned], help=recipe.question)
        command.add_argument("steps", nargs="+", choices=list(recipe.steps))
    for name, purpose in (("spec", "print a recipe's run spec"), ("settings", "print a recipe's settings")):
        commands.add_parser(name, parents=[tuned], help=purpose).add_argument("recipe", choices=list(RECIPES))

    setup = commands.add_parser("setup", help="install the pinned libraries in a virtual environment")
    where = setup.add_mutually_exclusive_group(required=True)
    where.add_argument("--link", type=Path, help="make this a link to an environment that jobs share")
    where.add_argument("--into", type=Path, help="build the environment here")
    setup.add_argument(
        "--also", type=Path, action="append", default=[], help="more requirements, with --into"
    )

    report = commands.add_parser("leakage-report", help="noun and trait effects, from a CSV file of counts")
    report.add_argument("cells", type=Path)
    report.add_argument("--json", action="store_true")
    return root


def run(options: argparse.Namespace) -> None:
    if options.command == "leakage-report":
        print(leakage_report(options.cells, options.json))
    elif options.command == "spec":
        print(RECIPES[options.recipe].spec(options.preset, options.set), end="")
    elif options.command == "settings":
        print(json.dumps(asdict(RECIPES[options.recipe].settings(options.preset, options.set, {})), indent=2))
    elif options.command == "setup" and options.into:
        ensure_environment(options.into, options.also)
    elif options.command == "setup":
        if options.also:
            raise RecipeError("--also would change an environment that jobs share. Use it with --into.")
        link_environment(options.link)
    else:
        run_steps(options)


def run_steps(options: argparse.Namespace) -> None:
    # Threads that spin while they wait make torch many times slower on a machine that is doing anything else.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    recipe = RECIPES[options.command]
    job = Job.from_environment(recipe.settings(options.preset, options.set, os.environ))
    try:
        recipe.run(job, options.steps)
    except ModuleNotFoundError as error:
        raise RecipeError(
            f'{error.name} is not installed. Run "python3 -m epm_recipes setup --link .venv", '
            "then use .venv/bin/python."
        ) from None


def main() -> int:
    options = parser().parse_args()
    try:
        run(options)
    except RecipeError as error:
        print(f"epm_recipes: {error}", file=sys.stderr)
        # A step's settings or inputs are at fault, and no change to the repository's code would help.
        return os.EX_DATAERR if options.command in RECIPES else 1
    except Stopped:
        print("Stopped. The same command carries on from here.", file=sys.stderr)
        return 128 + signal.SIGTERM
    return 0


if __name__ == "__main__":
    sys.exit(main())
