import pytest

import steerlib


def test_side_by_side_shows_explanations_and_steerings(model):
    results = steerlib.explain(model, "Awful."), steerlib.steer(model, "Awful.", method="post")
    comparison = steerlib.side_by_side(*results)
    for result in results:
        assert result._repr_html_() in comparison._repr_html_() and repr(result) in repr(comparison)


def test_side_by_side_escapes_and_counts_titles(model):
    explanation = steerlib.explain(model, "Awful.")
    assert "&lt;ours&gt;" in steerlib.side_by_side(explanation, titles=["<ours>"])._repr_html_()
    with pytest.raises(ValueError, match="`titles` must list 1"):
        steerlib.side_by_side(explanation, titles=["a", "b"])


@pytest.mark.parametrize("argument", ["a text", [], None])
def test_side_by_side_rejects_other_types_immediately(argument):
    with pytest.raises(TypeError, match=r"steerlib\.steer or steerlib\.explain"):
        steerlib.side_by_side(argument)
