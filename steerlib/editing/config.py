"""The options of `steer`. This module imports only the standard library, for `--help`."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import TypedDict

from steerlib.editing.registry import DEFAULT_EDITOR, EDITORS

type Keep = str | Iterable[str | tuple[int, int]]
type Guide = str | os.PathLike[str] | Callable[[str], str]


class EditOptions(TypedDict, total=False):
    """The keyword arguments of `steer`, which documents them."""

    method: str | None
    confidence: float | None
    budget: int | None
    keep: Keep
    fluency: float
    smallest: bool
    guide: Guide | None


@dataclass(frozen=True)
class EditConfig:
    """Validated `EditOptions`. It raises `ValueError` or `TypeError` for an invalid one."""

    method: str | None = None
    confidence: float | None = None
    budget: int | None = None
    keep: Keep = ()  # a tuple after validation
    fluency: float = 0.5
    smallest: bool = False
    guide: Guide | None = None

    def __post_init__(self) -> None:
        if self.editor_name not in EDITORS:
            raise ValueError(
                f"`method` must be one of {tuple(EDITORS)}. Received: method={self.method!r}"
            )
        if self.guide and not EDITORS[self.editor_name].accepts_guide:
            names = tuple(name for name, entry in EDITORS.items() if entry.accepts_guide)
            raise ValueError(f"`guide` needs a `method` in {names}. Received: {self.method!r}")
        if self.confidence is not None and not 0 < self.confidence < 1:
            raise ValueError(f"`confidence` must be between 0 and 1. Received: {self.confidence}")
        if self.budget is not None and (not isinstance(self.budget, Integral) or self.budget < 0):
            raise ValueError(f"`budget` must be an integer, 0 or more. Received: {self.budget}")
        if not 0 <= self.fluency <= 1:
            raise ValueError(f"`fluency` must be from 0 to 1. Received: {self.fluency}")
        keep = (self.keep,) if isinstance(self.keep, str) else tuple(self.keep)
        if any(isinstance(item, Integral) for item in keep):
            raise TypeError(
                f"`keep` must be a list of phrases or of spans, such as [(0, 4)]. Received: {keep}"
            )
        object.__setattr__(self, "keep", keep)

    @property
    def editor_name(self) -> str:
        """The key in `EDITORS`: `method`, or the default for `guide`."""
        return self.method or ("gpt2" if self.guide else DEFAULT_EDITOR)

    @property
    def stops_at_goal(self) -> bool:
        """False if the editor inverts every opinion against the target, even past the goal."""
        return self.confidence is not None or self.smallest

    def get_max_edits(self, word_count: int) -> int:
        """Return `budget`, or its default for a text of `word_count` words."""
        return 10 + word_count // 3 if self.budget is None else self.budget
