"""The backend of the classifiers that steerlib trains."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from steerlib.arrays import Ids, Matrix, Vector, normalize_rows
from steerlib.models.base import Encoding
from steerlib.models.builtin.additive import AdditiveNetwork, CompiledAdditiveNetwork
from steerlib.models.builtin.networks import BuiltinNetwork, build_network
from steerlib.models.builtin.terms import TermEvaluator
from steerlib.models.builtin.tokenizer import WordTokenizer
from steerlib.models.compiled import CompiledNetwork, check_process
from steerlib.models.tensorflow import TensorFlowClassifier
from steerlib.models.tokenizer import Splice
from steerlib.serialization.archive import Archive
from steerlib.text.vocabulary import Vocabulary


class BuiltinClassifier(TensorFlowClassifier):
    """A `WordTokenizer`, unit-norm embeddings, and one of `NETWORKS`."""

    backend = "builtin"
    network: BuiltinNetwork[Any]

    def _compile_network(self) -> CompiledNetwork:
        if isinstance(self.network, AdditiveNetwork):
            return CompiledAdditiveNetwork(self.network, self.embeddings, len(self.labels))
        return super()._compile_network()

    @cached_property
    def term_evaluator(self) -> TermEvaluator | None:
        """None unless the network is additive."""
        if not isinstance(self.compiled, CompiledAdditiveNetwork):
            return None
        return TermEvaluator(self.compiled, self.tokenizer, self.tokens_per_batch)

    @property
    def caches_edited_texts(self) -> bool:
        return self.term_evaluator is not None

    def compute_logits_from_ids(self, sequences: Sequence[Ids]) -> Matrix:
        if not sequences or not (evaluator := self.term_evaluator):
            return super().compute_logits_from_ids(sequences)
        return evaluator.compiled.network.pool(evaluator.sum_terms(sequences)).astype(np.float32)

    def compute_splice_logits(
        self, token_ids: Ids, splices: Sequence[Splice], *, cumulative: bool = False
    ) -> Matrix:
        """For an additive network, evaluate only a window around each splice."""
        if not splices or not (evaluator := self.term_evaluator):
            return super().compute_splice_logits(token_ids, splices, cumulative=cumulative)
        sums = evaluator.sum_spliced_terms(token_ids, splices, cumulative)
        return evaluator.compiled.network.pool(sums).astype(np.float32)

    def compute_scaled_gradient_x_input(
        self, encoding: Encoding, scales: Vector, target: int
    ) -> tuple[Matrix, Matrix]:
        """For an additive network, scale the precomputed features instead of the embeddings."""
        if not isinstance(self.compiled, CompiledAdditiveNetwork):
            return super().compute_scaled_gradient_x_input(encoding, scales, target)
        ids, columns, _ = self.tokenizer.pad(encoding.token_ids)
        logits, products = self.compiled.compute_scaled_gradient_x_input(ids[None], scales, target)
        return logits, products[:, columns]

    def _serialize(self) -> tuple[dict[str, Any], dict[str, Any]]:
        network = self.network
        members = {
            "vocabulary.json": self.vocabulary.words,
            "embeddings.npy": quantize_embeddings(self.embeddings),
            **{f"weights/{i}.npy": weight.numpy() for i, weight in enumerate(network.variables)},
        }
        return {"network": network.kind, "settings": asdict(network.config)}, members

    @classmethod
    def from_archive(cls, archive: Archive, custom_objects: Mapping[str, Any]) -> Self:
        check_process()
        manifest = archive.manifest
        network = build_network(manifest["config"]["network"], **manifest["config"]["settings"])
        for index, variable in enumerate(network.variables):
            variable.assign(archive.read_member(f"weights/{index}.npy"))
        return cls(
            manifest["labels"],
            WordTokenizer(Vocabulary(archive.read_member("vocabulary.json"))),
            dequantize_embeddings(archive.read_member("embeddings.npy")),
            network,
            metadata=manifest["metadata"],
            attachments=archive.attachments,
        )


def quantize_embeddings(embeddings: Matrix) -> NDArray[np.int8]:
    """Store each row's direction as int8. Quantizing dequantized embeddings is lossless."""
    scales = np.maximum(abs(embeddings).max(axis=1, keepdims=True), 1e-12)
    return (embeddings / scales * 127).round().astype(np.int8)


def dequantize_embeddings(quantized: NDArray[np.int8]) -> Matrix:
    """Return unit-norm float32 embeddings."""
    return normalize_rows(quantized.astype(np.float32))
