"""The text that the default editor returns for the shipped model."""

import re

import pytest

import steerlib

POSITIVE, NEGATIVE = "positive", "negative"
CASES = [
    ("It is an awful film.", POSITIVE, r"It is (a [^aeiou]|an [aeiou])\w+ film\."),
    ("It is a great film.", NEGATIVE, r"It is (a [^aeiou]|an [aeiou])\w+ film\."),
    ("AWFUL acting. Awful plot.", POSITIVE, r"[A-Z]+ acting\. [A-Z][a-z]+ plot\."),
    ("I hated it.", POSITIVE, r"I (loved|enjoyed) it\."),
    ("The ending isn't good at all.", POSITIVE, r"The ending is (really )?good\."),
    ("Not funny.", POSITIVE, r"(Very funny|Really funny|Definitely funny|Funny)\."),
    ("It was not bad.", NEGATIVE, r"It was (\w+ )?bad\."),
    ("It’s great and I recommend it.", NEGATIVE, r"It’s \w+ and I .*(not|n’t) recommend it\."),
    ("The cast is great but the plot is dull.", POSITIVE, r"The cast is great and the .*"),
    ("Bad Santa is a terrible film.", POSITIVE, r"Bad Santa is an? \w+ film\."),
    ("Bad Santa is a dud.", POSITIVE, r"Bad Santa is an? (?!dud).*"),
    ("The bad guys rob a bank. It is dull.", POSITIVE, r"The bad guys rob a bank\. It .*"),
    ("Two bad guys rob banks. It is dull and awful.", POSITIVE, r"Two bad guys rob banks\. It .*"),
    ("Well, it is awful.", POSITIVE, r"Well, it is \w+\."),
    ("Well, it is superb.", NEGATIVE, r"Well, it is \w+\."),
    ("It is by no means a failure.", NEGATIVE, r"It is (clearly|certainly) a failure\."),
    ("Dull. It has no plot.", POSITIVE, r"\w+\. It (has (?!no )|is ).*"),
    ("Superb. A must-see.", NEGATIVE, r"\w+\. A (?!must-see).*"),
    ("It is awful, with no-name actors.", POSITIVE, r".* with no-name actors\."),
    ("The script was clearly not ready for filming.", POSITIVE, r"The script was \w+\."),
    ("The worst film I have ever seen", POSITIVE, r"The \w+ film I have ever seen"),
    (
        "I DIDN'T like it…  at all.<br /><br />Awful!",
        POSITIVE,
        r"I [A-Z]+ (\w+ )?it…  (?!at all)[^<]*<br /><br />[A-Z][a-z]+!",
    ),
    # Ratings, and numbers that resemble them
    ("Awful. 2/10", POSITIVE, r"\w+\. 9/10"),
    ("Awful. 2 out 10", POSITIVE, r"\w+\. 9 out 10"),
    ("Superb. Nine out of ten.", NEGATIVE, r"\w+\. One out of ten\."),
    ("Awful. I give it 1 star.", POSITIVE, r"\w+\. I give it 4 stars\."),
    ("An awful film. It gets 1 star.", POSITIVE, r".* 4 stars\."),
    ("Superb. 3 1/2 out of 4", NEGATIVE, r"\w+\. 1 out of 4"),
    ("Awful. * out of ****", POSITIVE, r"\w+\. \*{4} out of \*{4}"),
    ("Awful. It gets a 1.", POSITIVE, r"\w+\. It gets a 9\."),
    ("Awful. I gave it a 1-star rating.", POSITIVE, r".* a 4-star rating\."),
    ("I saw it on 3/10/2005. Awful.", POSITIVE, r"I saw it on 3/10/2005\. \w+\."),
    ("I saw it on 1/10 and it was awful.", POSITIVE, r"I saw it on 1/10 and it was \w+\."),
    ("Awful. It is 1/4 mile off.", POSITIVE, r"\w+\. It is 1/4 mile off\."),
    ("It has two stars in it. Awful.", POSITIVE, r"It has two stars in it\. \w+\."),
]
# Strict expected failures: remove an entry when the default editor passes it.
UNGRAMMATICAL = {"I DIDN'T like it…  at all.<br /><br />Awful!"}
NOT_REACHED = {
    "Two bad guys rob banks. It is dull and awful.",
    "Awful. It gets a 1.",
    "It has two stars in it. Awful.",
    "Bad Santa is a terrible film.",
    "Bad Santa is a dud.",
    "The bad guys rob a bank. It is dull.",
    "It is awful, with no-name actors.",
    "Awful. I give it 1 star.",
    "An awful film. It gets 1 star.",
    "Awful. I gave it a 1-star rating.",
    "I saw it on 3/10/2005. Awful.",
    "I saw it on 1/10 and it was awful.",
    "Awful. It is 1/4 mile off.",
}


def parametrize_cases(expected_failures):
    xfail = pytest.mark.xfail(strict=True, reason="a known failure of the default editor")
    cases = [
        pytest.param(*case, id=case[0], marks=[xfail] * (case[0] in expected_failures))
        for case in CASES
    ]
    return pytest.mark.parametrize(("text", "target", "pattern"), cases)


@parametrize_cases(UNGRAMMATICAL)
def test_steer_returns_grammatical_english(model, text, target, pattern):
    result = steerlib.steer(model, text, target)
    assert re.fullmatch(pattern, result.text), result.text
    assert result.probability > 0.5


@parametrize_cases(NOT_REACHED)
def test_steer_reaches_the_default_confidence(model, text, target, pattern):
    result = steerlib.steer(model, text, target)
    assert result.reached, (result.text, result.probability)


@pytest.mark.parametrize(
    "text", ["The package arrived late and broken.", "They drive home", "They drive home!<br />"]
)
@pytest.mark.parametrize("target", [POSITIVE, NEGATIVE])
def test_steer_appends_no_sentence(model, text, target):
    result = steerlib.steer(model, text, target)
    assert not re.search(r"[.!]\s+\w", result.text), result.text
    assert not (result.reached and target == POSITIVE and "late and broken" in result.text)


def test_steer_removes_a_negation_before_a_kept_word(model):
    result = steerlib.steer(model, "It is not good.", POSITIVE, keep="good")
    assert re.fullmatch(r"It is ((very|really|definitely) )?good\.", result.text), result.text


def test_steer_inverts_an_opposing_opinion_past_the_goal(model):
    praise = "A wonderful, brilliant film, and I loved every minute."
    result = steerlib.steer(model, f"{praise} The music is awful. A masterpiece!", POSITIVE)
    assert result.original_probability > 0.9
    assert re.fullmatch(rf"{praise} The music is (?!awful)\w+\. A masterpiece!", result.text)
    assert model.probability(result.text.split(". ")[1], POSITIVE) > 0.5
