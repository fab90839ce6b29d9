"""Statistics of a model's training texts, stored in its `attachments` for the editors."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, Self
from weakref import WeakKeyDictionary

from steerlib.editing.resources.trigrams import TrigramLanguageModel
from steerlib.editing.resources.word_classes import WordClassModel
from steerlib.models.base import Classifier
from steerlib.serialization.archive import decode_member, encode_member


@dataclass(frozen=True, eq=False)
class LanguageResources:
    """Every part is optional. Phrases are normalized words joined by spaces."""

    trigrams: TrigramLanguageModel | None = None
    word_classes: WordClassModel | None = None  # over the words of `trigrams`
    names: frozenset[str] = frozenset()  # words that are usually capitalized
    swaps: dict[str, dict[str, int]] = field(default_factory=dict)  # counts in revised pairs
    edit_rates: dict[str, float] = field(default_factory=dict)  # per word, in revised pairs

    def to_attachments(self) -> dict[str, bytes]:
        """Serialize for `Classifier.attachments`."""
        summary = dict(names=sorted(self.names), swaps=self.swaps, edit_rates=self.edit_rates)
        members: dict[str, Any] = {"language.json": summary}
        if self.trigrams:
            members["trigrams/words.json"] = self.trigrams.words
            members |= {f"trigrams/{k}.npy": v for k, v in self.trigrams.tables.items()}
        if self.word_classes:
            members |= {f"word_classes/{k}.npy": v for k, v in self.word_classes.tables.items()}
        return {name: encode_member(name, value) for name, value in members.items()}

    @classmethod
    def from_attachments(cls, attachments: Mapping[str, bytes]) -> Self:
        """The inverse of `to_attachments`. Without any, the resources are empty."""
        if "language.json" not in attachments:
            return cls()
        summary = decode_member("language.json", attachments["language.json"])
        trigram_tables, class_tables = (
            {
                PurePosixPath(name).stem: decode_member(name, data)
                for name, data in attachments.items()
                if name.startswith(prefix)
            }
            for prefix in ("trigrams/", "word_classes/")
        )
        words = trigram_tables.pop("words", None)
        return cls(
            TrigramLanguageModel(words, trigram_tables) if trigram_tables else None,
            WordClassModel(words, class_tables) if class_tables else None,
            frozenset(summary["names"]),
            summary["swaps"],
            summary["edit_rates"],
        )


_RESOURCE_CACHE: WeakKeyDictionary[Classifier, LanguageResources] = WeakKeyDictionary()


def get_language_resources(model: Classifier) -> LanguageResources:
    """Return the resources in `model.attachments`, decoded on first use."""
    if model not in _RESOURCE_CACHE:
        _RESOURCE_CACHE[model] = LanguageResources.from_attachments(model.attachments)
    return _RESOURCE_CACHE[model]
