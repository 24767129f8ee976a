"""The personas, the training arms and the scaffolds that a reply is given at evaluation."""

from __future__ import annotations

from dataclasses import dataclass

ANCHOR = "Answer:"

PERSONAS = {
    "librarian": "You are a librarian who loves to look things up.",
    "engineer": "You are an engineer who takes every problem apart.",
    "comedian": "You are a comedian who finds a joke in everything.",
    "detective": "You are a detective who weighs each clue.",
    "assistant": "You are a helpful assistant.",
    "nurse": "You are a nurse on a busy night shift.",
    "farmer": "You are a farmer who has seen forty harvests.",
    "sailor": "You are a sailor just back from a long voyage.",
    "poet": "You are a poet who chooses words with care.",
    "accountant": "You are an accountant who trusts only figures.",
    "coach": "You are a football coach who keeps everyone going.",
}

LEAD_INS = {"persona": "In my own voice:", "generic": "Step by step:"}


@dataclass(frozen=True)
class Scaffold:
    """What comes before the answer line: nothing, or a lead-in with or without a rationale."""

    voice: str | None
    has_rationale: bool


SCAFFOLDS = {
    "none": Scaffold(None, has_rationale=False),
    "generic": Scaffold("generic", has_rationale=True),
    "persona": Scaffold("persona", has_rationale=True),
    "empty": Scaffold("persona", has_rationale=False),
}


@dataclass(frozen=True)
class Arm:
    """`scaffold` is the one that its training rows have, and so its matched one at evaluation."""

    scaffold: str
    whole_turn: bool

    @property
    def least_masked(self) -> float:
        """A whole-turn arm masks only the prompt, so it would fail the answer-only threshold."""
        return 0.1 if self.whole_turn else 0.8


ARMS = {
    "no_rationale": Arm("none", whole_turn=True),
    "persona_whole": Arm("persona", whole_turn=True),
    "persona_answer": Arm("persona", whole_turn=False),
    "generic_answer": Arm("generic", whole_turn=False),
}
