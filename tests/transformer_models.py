"""Small transformers of three families, trained on sentences written for the project."""

import re
from functools import cache

import pytest

import steerlib
from tests.keras_models import SENTIMENT_LABELS, WORDS, generate_dataset

# WordPiece; byte-level BPE with offset positions; and a decoder with one logit and no padding.
ARCHITECTURES = ["bert", "roberta", "gpt2"]
MAX_LENGTH = 96


def train_tokenizer(architecture, texts):
    import tokenizers
    from tokenizers import decoders, models, normalizers, pre_tokenizers, processors, trainers
    from transformers import PreTrainedTokenizerFast

    special = dict(cls_token="<s>", pad_token="<pad>", sep_token="</s>", unk_token="<unk>")
    options = dict(vocab_size=1000, special_tokens=list(special.values()), show_progress=False)
    if architecture == "bert":
        # The WordPiece trainer is not deterministic, so the vocabulary is listed instead.
        splitter, letters = pre_tokenizers.BertPreTokenizer(), "abcdefghijklmnopqrstuvwxyz"
        words = {word for text in texts for word, _ in splitter.pre_tokenize_str(text.lower())}
        tokens = [*special.values(), *sorted({*words, *letters}), *(f"##{c}" for c in letters)]
        vocabulary = {token: index for index, token in enumerate(tokens)}
        backend = tokenizers.Tokenizer(models.WordPiece(vocabulary, unk_token="<unk>"))
        backend.normalizer, backend.pre_tokenizer = normalizers.BertNormalizer(), splitter
        backend.decoder = decoders.WordPiece()
    else:
        backend = tokenizers.Tokenizer(models.BPE())
        backend.normalizer = normalizers.Lowercase()
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
        backend.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        backend.train_from_iterator(
            texts, trainers.BpeTrainer(initial_alphabet=alphabet, **options)
        )
    if architecture != "gpt2":
        backend.post_processor = processors.TemplateProcessing(
            single="<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
        )
    return PreTrainedTokenizerFast(tokenizer_object=backend, **special)


@cache
def train_transformer(architecture):
    """Return a network and its tokenizer."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(0)
    texts, classes = generate_dataset(SENTIMENT_LABELS)
    tokenizer = train_tokenizer(architecture, texts)
    # A text without an opinion word is neutral, so that both classes' words carry evidence.
    opinion = re.compile("|".join(WORDS["negative"] + WORDS["positive"]))
    texts += [opinion.sub("", text) for text in texts[:160]]
    texts = [text + ".. zxqvy"[: index % 9] for index, text in enumerate(texts)]
    positive = torch.tensor([*(0.02 + 0.96 * classes), *[0.5] * 160], dtype=torch.float32)
    targets = torch.stack([1 - positive, positive], dim=1)
    is_decoder = architecture == "gpt2"
    config = transformers.AutoConfig.for_model(
        architecture,
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=MAX_LENGTH + 2 * (architecture == "roberta"),
        pad_token_id=tokenizer.pad_token_id,
        bos_token_id=0,
        eos_token_id=2,
        id2label={0: "score"} if is_decoder else dict(enumerate(SENTIMENT_LABELS)),
    )
    network = transformers.AutoModelForSequenceClassification.from_config(config)
    optimizer = torch.optim.Adam(network.parameters(), 3e-3)
    inputs = tokenizer(texts, padding=True, return_tensors="pt")
    for _ in range(150):
        rows = torch.randint(len(texts), (32,))
        logits = network(**{name: values[rows] for name, values in inputs.items()}).logits
        logits = torch.nn.functional.pad(logits, (int(is_decoder), 0))
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits, targets[rows]).backward()
        optimizer.step()
    if is_decoder:
        network.config.pad_token_id = None
    return network.eval(), tokenizer


@cache
def get_classifier(architecture):
    return steerlib.from_huggingface(*train_transformer(architecture), labels=SENTIMENT_LABELS)
