"""The default editor on English sentiment models that do not have one token per word."""

import re

import steerlib


def test_steer_inverts_every_opinion_for_distilbert(distilbert):
    text = "The acting is terrible. The plot is boring. 2/10"
    result = steerlib.steer(distilbert, text, "positive")
    assert result.reached and result.probability == distilbert.probability(result.text, "positive")
    assert re.fullmatch(r"The acting is (?!terr)\w+\. The plot is (?!bor)\w+\. \d+/10", result.text)
    assert not result.text.endswith("2/10")


def test_steer_substitutes_words_for_a_sentiment_function(model):
    function = steerlib.from_function(model.probabilities, ["bad", "good"])
    result = steerlib.steer(function, "The acting is terrible and the plot is dull.", keep="plot")
    assert result.reached and result.target == "good"
    assert re.fullmatch(r"The acting is \w+ and the plot is \w+\.", result.text)
    assert not steerlib.steer(function, "A wonderful film. I loved it.", "good").edits


def test_steer_continues_with_substitutions_if_the_sentiment_edits_fall_short(model):
    def predict(texts):
        return (
            model.probability(texts, "positive") * ["tuesday" not in text for text in texts] / 1.01
            + 0.001
        )

    result = steerlib.steer(
        steerlib.from_function(predict), "A superb, wonderful tuesday film.", "1"
    )
    assert result.reached and result.text == "A superb, wonderful film."
