import pytest

import steerlib


@pytest.mark.parametrize(
    "text",
    [
        "Esta película es maravillosa, no me canso de verla.",
        "Ужасный фильм! DVD",
        "Ce film est vraiment ennuyeux, je le déteste.",
        "Der Film war wirklich schlecht und langweilig.",
        "Harry Potter es una película maravillosa",
        "这部电影太差了 DVD",
    ],
)
def test_mostly_unknown_text_gets_no_label_and_no_edit(model, text):
    explanation = steerlib.explain(model, text)
    assert explanation.label is None
    assert "%) are unknown" in explanation.note
    for method in ("fluent", "post"):
        result = steerlib.steer(model, text, method=method)
        assert (result.text, result.reached) == (text, False)
        assert "%) are unknown" in result.reason


@pytest.mark.parametrize(
    "text",
    [
        "Apichatpong Weerasethakul is brilliant",
        "Absolutly terrrible film",
        "sooooo borrrrring omg",
        "ngl this movie slaps, lowkey goated",
        "The zxqvy was dreadful",
        "Great, thanks @qwrtzxcv https://example.com/zxqvyqwrt/kjhgfd",
        "Амели is a great film",
    ],
)
def test_names_typos_and_slang_keep_the_label(model, text):
    explanation = steerlib.explain(model, text)
    assert explanation.label is not None
    assert explanation.note == ""
