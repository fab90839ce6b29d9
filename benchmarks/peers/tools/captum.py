"""Captum's integrated gradients at its default of 50 Gauss–Legendre steps, on steerlib's path."""

import torch
from captum.attr import IntegratedGradients
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.peers.records import Tool

TOKENS_PER_BATCH = 1024  # as in steerlib; larger batches are slower on a CPU


def create_transformer_tools(name: str) -> list[Tool]:
    tokenizer = AutoTokenizer.from_pretrained(name)
    network = AutoModelForSequenceClassification.from_pretrained(name).eval().requires_grad_(False)

    def compute_log_odds(embeddings: torch.Tensor, target: int) -> torch.Tensor:
        logits = network(inputs_embeds=embeddings).logits
        return logits[:, target] - logits[:, 1 - target]

    def integrate(text: str, target: int) -> float:
        inputs = tokenizer(
            text, truncation=True, return_special_tokens_mask=True, return_tensors="pt"
        )
        embeddings = network.get_input_embeddings()(inputs["input_ids"])
        attributions = IntegratedGradients(compute_log_odds).attribute(
            embeddings,
            baselines=embeddings * inputs["special_tokens_mask"][..., None],
            additional_forward_args=(target,),
            internal_batch_size=max(TOKENS_PER_BATCH // embeddings.shape[1], 1),
        )
        return float(attributions.sum())

    return [Tool("Captum integrated gradients", "integrate", integrate)]
