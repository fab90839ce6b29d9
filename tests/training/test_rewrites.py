import json

from steerlib.text.span_edits import SpanEdit
from steerlib.training import rewrites


def test_read_review_rewrites_matches_reviews_by_checksum(tmp_path, monkeypatch):
    review = "They drive home. It is dull."
    rows = [
        dict(review=rewrites.compute_checksum(review), target="positive", edits=[[23, 27, "fun"]]),
        dict(review="0" * 16, target="negative", edits=[[0, 1, "A"]]),
    ]
    (tmp_path / "review_rewrites.jsonl").write_text("\n".join(map(json.dumps, rows)))
    monkeypatch.setattr(rewrites, "DATA_DIRECTORY", tmp_path)
    (rewrite,) = rewrites.read_review_rewrites([review, "Another review."])
    assert (rewrite.rewritten_text, rewrite.to_positive) == ("They drive home. It is fun.", True)


def test_split_into_sentences_joins_the_sentences_that_an_edit_spans():
    edits = (SpanEdit(4, 11, "no. Not", "yes, so"), SpanEdit(27, 30, "Bad", "Good"))
    rewrite = rewrites.Rewrite("Oh, no. Not fun. They run. Bad.", edits, True)
    sentences = [sentence.rewritten_text for sentence in rewrites.split_into_sentences(rewrite)]
    assert sentences == ["Oh, yes, so fun.", "They run.", "Good."]


def test_review_rewrites_hold_ordered_edits_and_no_review_text():
    lines = (rewrites.DATA_DIRECTORY / "review_rewrites.jsonl").read_text("utf-8").splitlines()
    rows = list(map(json.loads, lines))
    assert len({row["review"] for row in rows}) == len(rows) > 5000
    for row in rows:
        assert set(row) == {"review", "target", "edits"}
        offsets = [offset for start, end, _ in row["edits"] for offset in (start, end)]
        assert offsets == sorted(offsets)


def test_short_variants_have_both_polarities_or_neither():
    variants = rewrites.read_short_variants()
    assert sum(bool(row.negative) for row in variants) > 6000
    assert all(bool(row.negative) == bool(row.positive) for row in variants)
    assert all(row.negative != row.positive or row.neutral for row in variants)
