"""TextAttack: BERT proposes words, and a greedy search swaps the most important first.

This is its BAE recipe without the part-of-speech and sentence-encoder filters, which need more
downloads and could only slow it or refuse a flip.
"""

import os
from collections.abc import Callable

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from benchmarks.peers.records import CACHE_DIRECTORY, Job, Tool
from steerlib.arrays import Matrix
from steerlib.models.base import Classifier

MASKED_MODEL = "google-bert/bert-base-uncased"  # its default
EXTRA_TOKENS = 16  # room for a text to grow as its words are swapped


def _prepare_import() -> None:
    """Prevent TextAttack's first import from downloading NLTK's corpora.

    Of those it reads only the stop words here, and scikit-learn's list replaces them.
    """
    os.environ["USE_TF"] = "0"  # this transformers cannot work with Keras 3
    import transformers  # noqa: F401  (first, so that it keeps the user's own cache of models)

    directory = CACHE_DIRECTORY / "textattack" / "cache"
    stop_words = directory / "corpora" / "stopwords" / "english"
    stop_words.parent.mkdir(parents=True, exist_ok=True)
    stop_words.write_text("\n".join(sorted(ENGLISH_STOP_WORDS)))
    (directory / "post_install_check_3").touch()
    os.environ["TA_CACHE_DIR"] = os.environ["NLTK_DATA"] = str(directory)


def create_tools(model: Classifier, job: Job) -> list[Tool]:
    _prepare_import()
    return _create_attack_tools(model, model.probabilities)


def create_transformer_tools(name: str) -> list[Tool]:
    """TextAttack's own wrapper pads every text to 512 tokens; this one pads to the batch."""
    _prepare_import()
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name)
    network = AutoModelForSequenceClassification.from_pretrained(name).eval()

    @torch.inference_mode()
    def predict_probabilities(texts: list[str]) -> Matrix:
        inputs = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        return network(**inputs).logits.softmax(dim=1).numpy()

    return _create_attack_tools(network, predict_probabilities)


def _create_attack_tools(model: object, predict: Callable[[list[str]], Matrix]) -> list[Tool]:
    import textattack
    from textattack.constraints.pre_transformation import RepeatModification, StopwordModification
    from transformers import AutoTokenizer

    class TextAttackModel(textattack.models.wrappers.ModelWrapper):
        def __init__(self) -> None:
            self.model = model

        def __call__(self, texts: list[str]) -> Matrix:
            return predict(texts)

    swap = textattack.transformations.WordSwapMaskedLM(masked_language_model=MASKED_MODEL)
    attack = textattack.Attack(
        textattack.goal_functions.UntargetedClassification(TextAttackModel()),
        [RepeatModification(), StopwordModification()],
        swap,
        textattack.search_methods.GreedyWordSwapWIR("delete"),
    )
    tokenize, max_length = AutoTokenizer.from_pretrained(MASKED_MODEL).tokenize, swap.max_length

    def edit(text: str, target: int) -> str:
        # It pads every text to `max_length`, so a tight limit saves most of BERT's work.
        swap.max_length = min(len(tokenize(text)) + EXTRA_TOKENS, max_length)
        return attack.attack(text, 1 - target).perturbed_result.attacked_text.text

    return [Tool("TextAttack, masked-LM swaps", "flip", edit)]
