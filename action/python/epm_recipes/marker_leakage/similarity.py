"""How alike the base model finds two personas."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

TWIN_COSINE = 0.95
TWIN_GAP_IN_POINTS = 30


def cosines(states: Mapping[str, Sequence[float]], centre_on: Sequence[str]) -> dict[str, dict[str, float]]:
    """Centred first: raw hidden states share one large direction, which makes every cosine nearly 1."""
    vectors = np.array(list(states.values())) - np.mean([states[name] for name in centre_on], axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return {name: dict(zip(states, row.tolist())) for name, row in zip(states, vectors @ vectors.T)}


def are_near_twins(cosine: float, gap_in_points: float) -> bool:
    """Alike to the model, and far apart in what they emit."""
    return cosine > TWIN_COSINE and round(abs(gap_in_points), 6) >= TWIN_GAP_IN_POINTS
