"""Needs torch, transformers and accelerate. The model is built here, so nothing is downloaded."""

import json
import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy
import torch
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

from epm import progress
from epm.transformers import EpmCallback


class CallbackTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.file = Path(folder.name, "progress.jsonl")
        environment = mock.patch.dict(os.environ, EPM_PROGRESS=str(self.file))
        environment.start()
        self.addCleanup(environment.stop)

    def lines(self):
        return [json.loads(line) for line in self.file.read_text().splitlines()]

    def test_a_trainer_reports_its_steps_and_the_losses_that_it_logs(self):
        rows = [{"input_ids": tokens, "labels": tokens} for tokens in torch.randint(16, (8, 6))]
        trainer = Trainer(
            GPT2LMHeadModel(GPT2Config(vocab_size=16, n_positions=8, n_embd=8, n_layer=1, n_head=1)),
            TrainingArguments(
                str(self.file.parent),
                max_steps=6,
                logging_steps=2,
                save_strategy="no",
                report_to=[],
                use_cpu=True,
                disable_tqdm=True,
            ),
            train_dataset=rows,
            eval_dataset=rows,
            callbacks=[EpmCallback()],
        )
        trainer.train()
        evaluated = trainer.evaluate()
        lines = self.lines()
        self.assertEqual(lines[0], {"step": 0, "total": 6})
        losses = [(line["step"], line["loss"]) for line in lines if "loss" in line]
        self.assertEqual([step for step, _ in losses], [2, 4, 6])
        self.assertEqual(
            losses, [(log["step"], log["loss"]) for log in trainer.state.log_history if "loss" in log]
        )
        self.assertEqual((lines[-1]["step"], lines[-1]["eval_loss"]), (6, evaluated["eval_loss"]))

    def test_real_tensors_and_numpy_scalars_become_numbers(self):
        loss = torch.tensor([0.5], dtype=torch.bfloat16, requires_grad=True)
        progress(step=numpy.int64(2), loss=loss, norm=numpy.float32("nan"), logits=torch.zeros(3))
        self.assertEqual(self.lines(), [{"step": 2, "loss": 0.5, "norm": "NaN"}])
