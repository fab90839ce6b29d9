import pytest

from steerlib.text.lexicon import NEGATIVE, POSITIVE, load_lexicon
from steerlib.text.opinions import find_opinions
from steerlib.text.tokenization import get_normalized_words


@pytest.mark.parametrize(
    ("text", "polarities"),
    [
        ("a waste of time", [NEGATIVE]),
        ("not bad at all", [POSITIVE]),
        ("I don't think that the plot was very good", [NEGATIVE]),
        ("not long, and good", [POSITIVE]),
        ("not only good but great", [POSITIVE, POSITIVE]),
        ("it couldn't be better", [POSITIVE]),
        ("I have never seen such rubbish", [NEGATIVE]),
        ("there is no real plot", [NEGATIVE]),
        ("I won't give away the plot", []),
        ("the plot is about a family", []),
        ("even he can't save this tired film", [NEGATIVE]),
        ("the bad guys fall in love", []),
    ],
)
def test_find_opinions_applies_negation_and_skips_idioms(text, polarities):
    assert [
        opinion.polarity
        for opinion in find_opinions(get_normalized_words(text))
        if opinion.polarity
    ] == polarities


def test_lexicon_has_an_opposite_for_every_opinion():
    for phrase, entry in load_lexicon().items():
        for polarity in () if entry.is_desirable else entry.polarities:
            assert any(other == -polarity for _, other in entry.opposites), phrase
