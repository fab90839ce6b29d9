import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest

import steerlib
from steerlib.text.span_edits import SpanEdit
from steerlib.views import html, palette

REVIEW = "I DIDN'T like it…  at all.<br /><br />Awful! <script>$5 or $10 [bold] =1+1"


class TextExtractor(HTMLParser):
    """Collects the tags of `markup`, and its text outside `excluded_tag` and hidden elements."""

    def __init__(self, markup, excluded_tag=None, apply_styles=True):
        super().__init__()
        self.excluded_tag, self.apply_styles = excluded_tag, apply_styles
        self.tags, self.text, self.is_excluded_stack = set(), "", []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        is_hidden = self.apply_styles and ("style", "display:none") in attrs
        self.is_excluded_stack.append(tag == self.excluded_tag or is_hidden)

    def handle_endtag(self, tag):
        self.is_excluded_stack.pop()

    def handle_data(self, data):
        self.text += data * (not any(self.is_excluded_stack))


def test_explanation_shows_every_character_as_text(model):
    markup = steerlib.explain(model, REVIEW)._repr_html_()
    assert REVIEW in TextExtractor(markup).text
    assert not TextExtractor(markup).tags & {"script", "br"}
    assert not re.search(r"\$[^<]*\$", markup)


def test_steering_contains_both_the_original_and_the_edited_text(model):
    result = steerlib.steer(model, REVIEW, "positive")
    assert result.text in TextExtractor(result._repr_html_(), "del").text
    assert result.original in TextExtractor(result._repr_html_(), "ins").text


def test_steering_shows_its_note_and_unchanged_sentences(model):
    result = steerlib.steer(model, "Awful.", method="post")
    assert html.render_notes(result) == ""
    result = replace(result, note="Only <b> was read.", unchanged_sentences=("I <i> left.",))
    text = TextExtractor(result._repr_html_()).text
    assert "Only <b> was read." in text and "1 sentence against positive:I <i> left." in text


def test_render_diff_separates_old_and_new_words_without_styles():
    markup = html.render_diff("a terrible film", [SpanEdit(2, 10, "terrible", "great")])
    assert TextExtractor(markup, apply_styles=False).text == "a terrible great film"


def test_render_diff_marks_the_change_at_an_offset_of_the_edited_text():
    edits = [SpanEdit(0, 3, "bad", "marvelous"), SpanEdit(4, 8, "dull", "fun")]
    before, after = html.render_diff("bad dull", edits, 10).split("steerlib-current")
    assert "marvelous" in before and "dull" in after


def test_render_attributions_colors_by_raw_attribution_not_standardized_score(model):
    explanation = steerlib.explain(model, "wonderful excellent superb")
    assert explanation.scores.min() < 0 < explanation.pull.min()
    assert palette.ORANGE not in html.render_attributions(explanation)


def test_render_attributions_decorates_each_word(model):
    explanation = steerlib.explain(model, "A zxqvy  film")
    markup = html.render_attributions(explanation, lambda index, word: f"{index}:{word}")
    assert TextExtractor(markup).text == "0:A 1:zxqvy  2:film"


def test_legend_lists_unknown_words(model):
    markup = steerlib.explain(model, "The zxqvy was dreadful")._repr_html_()
    assert "unknown zxqvy" in TextExtractor(markup).text


@pytest.mark.parametrize("text", ["", "  ", "?!", "🎬", "фильм"])
def test_unclassifiable_text_has_a_note_and_no_prediction(model, text):
    explanation = steerlib.explain(model, text)
    for output in (repr(explanation), explanation._repr_html_()):
        assert explanation.note in output and "Predicted" not in output and "nan" not in output
