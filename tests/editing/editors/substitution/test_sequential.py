"""The search for long texts on an expensive model."""

import steerlib
from tests.backends import SubwordClassifier

FILLER = "the film " * 20


class CountingClassifier(SubwordClassifier):
    is_expensive = True
    long_pass_count = 0

    def compute_logits(self, encodings):
        self.long_pass_count += sum(len(encoding.words) > 30 for encoding in encodings)
        return super().compute_logits(encodings)


def test_steer_reads_a_long_text_about_once_for_each_edit():
    model, text = CountingClassifier(), f"awful {FILLER}" * 9
    result = steerlib.steer(model, text, "positive", smallest=True)
    assert result.flipped and [edit.old for edit in result.edits] == ["awful"] * 5
    assert steerlib.replay(text, result.edits) == result.text
    assert model.long_pass_count <= len(result.edits) + 3


def test_steer_respects_the_budget_and_kept_words_in_a_long_text():
    text = f"awful {FILLER}bad {FILLER}" * 3
    result = steerlib.steer(CountingClassifier(), text, smallest=True, budget=2, keep="awful")
    assert not result.reached and [edit.old for edit in result.edits] == ["bad", "bad"]


def test_steer_stops_if_no_editable_word_makes_progress():
    text = f"awful {FILLER}"
    result = steerlib.steer(CountingClassifier(), text, smallest=True, keep=[(0, len(text))])
    assert not result.reached and not result.edits
