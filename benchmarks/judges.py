"""Two evaluation models that steerlib never trains on or searches with. Scores are cached."""

import hashlib
import sqlite3
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from tqdm.auto import tqdm

from steerlib.arrays import Vector

CACHE_PATH = Path(__file__).parent.parent / ".cache" / "judges.sqlite"


class Judge:
    name: str
    architecture: Any

    def __init__(self, bfloat16: bool = False):
        self.bfloat16 = bfloat16
        CACHE_PATH.parent.mkdir(exist_ok=True)
        self.cache = sqlite3.connect(CACHE_PATH)
        self.cache.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, value REAL)")

    @cached_property
    def tokenizer(self) -> Any:
        return transformers.AutoTokenizer.from_pretrained(self.name)

    @cached_property
    def model(self) -> Any:
        transformers.logging.disable_progress_bar()
        return self.architecture.from_pretrained(self.name).eval().requires_grad_(False)

    def __call__(self, texts: Sequence[str]) -> Vector:
        scores = []
        for text in tqdm(texts, desc=self.name, leave=False, disable=None):
            key = hashlib.sha256(f"{self.name} {self.bfloat16} {text}".encode()).hexdigest()
            row = self.cache.execute("SELECT value FROM answers WHERE key = ?", [key]).fetchone()
            if row is None:
                row = (self.score_text(text.replace("<br />", " ")),)
                with self.cache:
                    self.cache.execute("REPLACE INTO answers VALUES (?, ?)", [key, *row])
            scores.append(row[0])
        return np.array(scores)

    def score_text(self, text: str) -> float:
        raise NotImplementedError

    def get_autocast_context(self) -> torch.autocast:
        return torch.autocast("cpu", torch.bfloat16, enabled=self.bfloat16)


class SentimentJudge(Judge):
    """P(positive), from a text's first 512 tokens."""

    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    architecture = transformers.AutoModelForSequenceClassification

    def score_text(self, text: str) -> float:
        with self.get_autocast_context():
            logits = self.model(**self.tokenizer(text, truncation=True, return_tensors="pt")).logits
        return float(logits.float().softmax(-1)[0, self.model.config.label2id["POSITIVE"]])


class PerplexityJudge(Judge):
    """Per token, over a text's first 1,023 tokens."""

    name = "openai-community/gpt2"
    architecture = transformers.AutoModelForCausalLM

    def score_text(self, text: str) -> float:
        tokens = self.tokenizer(text, truncation=True, max_length=1023)["input_ids"]
        ids = torch.tensor([self.tokenizer.eos_token_id, *tokens])
        with self.get_autocast_context():
            states = self.model.base_model(ids[None, :-1]).last_hidden_state[0]
        logits = self.model.lm_head(states.float())  # bfloat16 is too coarse for the logits
        return float(torch.nn.functional.cross_entropy(logits, ids[1:]).exp())
