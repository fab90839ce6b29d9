"""Hyperparameters of the learned editor's recipe."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NetworkConfig:
    """A pretrained BART network and how it is fine-tuned."""

    pretrained: str  # a hub name or a directory
    decoder_layer_count: int
    inline_output: bool  # whether it copies the sentence around its edits
    epochs: float
    batch_size: int
    learning_rate: float
    label_smoothing: float = 0.0  # it would bias the student's beam toward fewer edits
    frozen_layer_count: int = 0  # of the encoder; any also freezes the embeddings
    tagging_weight: float = 2.0  # of the auxiliary loss that tags the edited input tokens
    uses_dropout: bool = True
    checkpoint_interval_seconds: float = 600


@dataclass(frozen=True)
class AugmentationConfig:
    """The probability of each random variation of a training example."""

    drop_opposed_markers: float = 0.2  # a classifier may have no gradient
    add_required_marker: float = 0.15
    apply_all_edits: float = 0.1  # a sentence that is already at the target needs no edit
    apply_some_edits: float = 0.06  # a second pass finishes a partial rewrite
    uppercase_edit: float = 0.02
    lowercase_sentence: float = 0.02


# For a student with no teacher, on a CPU.
DIRECT_STUDENT_CONFIG = NetworkConfig(
    "facebook/bart-base", 2, False, 2, 32, 1.5e-4, frozen_layer_count=3, uses_dropout=False
)


@dataclass(frozen=True)
class EditorRecipeConfig:
    """The defaults need a GPU. With `teacher=None` there is no distillation."""

    student: NetworkConfig = NetworkConfig("facebook/bart-base", 2, False, 7, 384, 3e-4)
    teacher: NetworkConfig | None = NetworkConfig(
        "facebook/bart-large-cnn", 12, True, 3, 96, 6e-5, 0.1
    )
    augmentation: AugmentationConfig = AugmentationConfig()
    vocabulary_size: int = 16_384
    unlabeled_sentence_count: int = 600_000
    written_copies: int = 2  # how often the student sees each written example in an epoch
    # Greedy decoding edits too little, so the teacher's logit for opening an edit gets the bias
    # among these that best matches held-out rewrites.
    edit_biases: tuple[float, ...] = (0.0, 0.5, 1.0, 1.5)
    generation_batch_size: int = 2048
    quantization_levels: int = 27  # for each sign; 55 levels compress to about 5 bits a weight
    seed: int = 0
