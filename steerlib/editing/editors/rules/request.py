"""The rule-based search's own view of a task."""

from dataclasses import dataclass

from steerlib.editing.editors.rules.guide import Guide
from steerlib.editing.goal import Goal


@dataclass(frozen=True)
class Request:
    goal: Goal
    budget: int
    fluency: float
    thorough: bool  # continue past the goal while an opinion opposes the target
    smallest: bool
    guide: Guide | None
