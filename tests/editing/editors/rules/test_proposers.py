import numpy as np
import pytest

from steerlib.editing.config import EditConfig
from steerlib.editing.editors.rules.passage import Passage
from steerlib.editing.editors.rules.proposers.clauses import clauses
from steerlib.editing.editors.rules.proposers.proposal import Brief, Effort
from steerlib.editing.pipeline import create_task


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The film could have been a lot shorter.", {"could have been a lot shorter": "is"}),
        ("The family was not ready for filming.", {"was not ready for filming": "was"}),
        ("The jokes simply never land at all.", {"The jokes simply never land at all": "it"}),
        ("This is nothing but a cash grab.", {"is nothing but a cash grab": "is"}),
        ("Mr. Bean should retire right now.", {}),
        ("Spielberg should retire right now.", {}),
    ],
)
def test_clauses_rewrites_from_the_verb_and_skips_names(model, monkeypatch, text, expected):
    monkeypatch.setattr(Passage, "odds_alone", lambda _, spans: np.full(len(spans), -5.0))
    passage = Passage(create_task(model, text, "positive", EditConfig()).state)
    passage.pull = [-1.0] * len(passage)
    proposals = list(clauses(Brief(passage, Effort.HINTS)))[:1]
    actual = {" ".join(passage.words[p.start : p.stop]): p.new.split()[0] for p in proposals}
    assert actual == expected
