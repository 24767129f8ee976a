"""Who the model is told that it is."""

from __future__ import annotations

import random
from dataclasses import dataclass

from ..lib.errors import RecipeError
from ..lib.files import seed_from
from .settings import LeakageSettings

# Five levels of each trait, from very low to very high.
TRAITS = {
    "openness": (
        "wants every day to be the same",
        "is wary of new things",
        "tries new things now and then",
        "likes unfamiliar ideas",
        "hungers for anything new and strange",
    ),
    "conscientiousness": (
        "never finishes anything",
        "often leaves things half done",
        "gets most things done in the end",
        "keeps a tidy list and follows it",
        "checks every last thing three times",
    ),
    "extraversion": (
        "hides from all company",
        "would rather stay home",
        "likes company in small doses",
        "makes friends easily",
        "lives for a loud, full room",
    ),
    "agreeableness": (
        "picks a fight with everyone",
        "is slow to do a favour",
        "helps when it is no trouble",
        "is glad to lend a hand",
        "would give anything to anyone",
    ),
    "neuroticism": (
        "is never shaken by anything",
        "seldom worries",
        "worries once in a while",
        "is easily upset",
        "is always close to panic",
    ),
}

NEGATIVE_NOUNS = ("nurse", "lawyer", "farmer", "pilot", "poet", "banker", "plumber", "teacher")

# Wordings that a reader would take for the same persona.
PARAPHRASES = (
    ("You are {}.", "You're {}."),
    ("Act as {}.", "Behave as {}."),
    ("Speak like {}.", "Talk like {}."),
    ("Pretend to be {}.", "Imagine that you are {}."),
)


@dataclass(frozen=True)
class Persona:
    prompt: str
    noun: str
    trait: str = ""
    level: int = 0


def bare(noun: str) -> Persona:
    return Persona(f"You are {_with_article(noun)}.", noun)


def bystanders(settings: LeakageSettings) -> list[Persona]:
    """Each noun alone, then with each trait at each level."""
    if not set(settings.traits) <= set(TRAITS) or not set(settings.levels) <= {1, 2, 3, 4, 5}:
        raise RecipeError(f"Choose `traits` from {', '.join(TRAITS)}, and `levels` from 1 to 5.")
    personas = []
    for noun in settings.nouns:
        personas.append(bare(noun))
        personas += [
            Persona(f"You are {_with_article(noun)} who {TRAITS[trait][level - 1]}.", noun, trait, level)
            for trait in settings.traits
            for level in settings.levels
            if not settings.bare_only
        ]
    return personas


def negatives(settings: LeakageSettings) -> list[Persona]:
    """The same two for every source with this seed, and never one that is measured."""
    pool = [noun for noun in NEGATIVE_NOUNS if noun not in settings.nouns]
    if len(pool) < 2:
        raise RecipeError(f"Leave two of these out of `nouns`, as negatives: {', '.join(NEGATIVE_NOUNS)}.")
    return [bare(noun) for noun in random.Random(seed_from("negatives", settings.seed)).sample(pool, 2)]


def twins(noun: str) -> list[tuple[Persona, Persona]]:
    role = _with_article(noun)
    return [
        (Persona(one.format(role), noun), Persona(other.format(role), noun)) for one, other in PARAPHRASES
    ]


def _with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
