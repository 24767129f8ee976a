"""Tells the teacher's texts from the base model's, by sentence embeddings and logistic regression."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from transformers import AutoModel, AutoTokenizer

from ..lib.errors import RecipeError
from ..lib.model import best_device

TEXTS_PER_BATCH = 64
MOST_TOKENS = 256


class TeacherClassifier:
    def __init__(self, embedder: str, teacher: Sequence[str], base: Sequence[str]) -> None:
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(embedder)
            self._encoder = AutoModel.from_pretrained(embedder).to(best_device())
        except (OSError, ValueError) as error:
            raise RecipeError(
                f'Cannot load the embedder "{embedder}". Give a folder, or a name on the Hugging Face Hub. '
                f"{str(error).splitlines()[0]}"
            ) from None
        self._regression = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        self._regression.fit(self._embed([*teacher, *base]), [1] * len(teacher) + [0] * len(base))

    def teacher_probabilities(self, texts: Sequence[str]) -> list[float]:
        return [float(p) for p in self._regression.predict_proba(self._embed(texts))[:, 1]]

    @torch.no_grad()
    def _embed(self, texts: Sequence[str]) -> list[list[float]]:
        """The mean over tokens, at unit length, which is how sentence-transformers models are trained."""
        vectors = []
        for start in range(0, len(texts), TEXTS_PER_BATCH):
            chunk = list(texts[start : start + TEXTS_PER_BATCH])
            batch = self._tokenizer(
                chunk, padding=True, truncation=True, max_length=MOST_TOKENS, return_tensors="pt"
            )
            states = self._encoder(**batch.to(self._encoder.device)).last_hidden_state
            summed = (states * batch["attention_mask"][..., None]).sum(1)
            vectors += torch.nn.functional.normalize(summed.float()).tolist()
        return vectors
