"""The options that every training recipe takes. This module imports no numerical library."""

from numbers import Integral

NETWORK_NAMES = ("convolutional", "recurrent")
MAX_SEED = 2**32 - 1


def validate_training_options(network: str, seed: int) -> None:
    """Raise `ValueError` unless `network` is in `NETWORK_NAMES` and `seed` is a valid seed."""
    if network not in NETWORK_NAMES:
        raise ValueError(f"`network` must be one of {NETWORK_NAMES}. Received: {network!r}")
    if not isinstance(seed, Integral) or not 0 <= seed <= MAX_SEED:
        raise ValueError(f"`seed` must be an integer from 0 to {MAX_SEED}. Received: {seed!r}")
