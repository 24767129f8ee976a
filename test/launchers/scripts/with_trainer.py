"""A Transformers Trainer, on a tiny random model."""

import sys

from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

model = GPT2LMHeadModel(GPT2Config(vocab_size=16, n_embd=8, n_layer=1, n_head=1))
data = [{"input_ids": [1, 2, 3], "labels": [1, 2, 3]}] * 8
arguments = TrainingArguments(sys.argv[1], max_steps=2, use_cpu=True, save_strategy="no", report_to=[])
trainer = Trainer(model, arguments, train_dataset=data)
trainer.save_metrics("train", trainer.train().metrics)
