"""Packs rows into prefix trees, so that there is no padding and a shared prefix is computed once.

Each token keeps its position in its own row and attends only to the tokens before it there, so the result
is that of running every row alone. Rows here share a lot: a persona, a question, most of a hard prompt.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import torch

from .chat import Ids


@dataclass
class Pack:
    """A tree of tokens, in depth-first order."""

    ids: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    # For each row, by its index in the input: where its tokens are in `ids`.
    paths: dict[int, list[int]] = field(default_factory=dict)

    def visible(self, device: torch.device) -> torch.Tensor:
        """`[query, key]` is true if the key is the query or one of its ancestors."""
        # In depth-first order, a token's descendants are the run of tokens that directly follows it.
        last_descendant = [0] * len(self.ids)
        for path in self.paths.values():
            for node in path:
                last_descendant[node] = path[-1]
        order = torch.arange(len(self.ids), device=device)
        return (order <= order[:, None]) & (order[:, None] <= torch.tensor(last_descendant, device=device))


def packs(rows: Sequence[Ids], most_tokens: int) -> Iterator[Pack]:
    """Attention costs the square of a pack's size, hence the limit. A longer row gets a pack to itself."""
    pack = Pack()
    previous: Ids = ()
    path: list[int] = []
    # Once sorted, no row shares more with an earlier row than with the one just before it.
    for index in sorted(range(len(rows)), key=rows.__getitem__):
        row = rows[index]
        shared = _common_length(previous, row)
        if pack.ids and shared < len(row) and len(pack.ids) + len(row) - shared > most_tokens:
            yield pack
            pack, shared = Pack(), 0
        path = path[:shared] + list(range(len(pack.ids), len(pack.ids) + len(row) - shared))
        pack.ids += row[shared:]
        pack.positions += range(shared, len(row))
        pack.paths[index] = path
        previous = row
    if pack.ids:
        yield pack


def _common_length(first: Ids, second: Ids) -> int:
    differences = (index for index, (one, other) in enumerate(zip(first, second)) if one != other)
    return next(differences, min(len(first), len(second)))
