import re
from dataclasses import replace

import pytest

import steerlib
from steerlib.views import terminal

ANSI_STYLE = re.compile(r"\x1b\[[\d;]*m")


@pytest.mark.parametrize("function", [steerlib.explain, steerlib.steer])
def test_render_escapes_control_characters_and_color_adds_only_styles(model, function):
    result = function(model, "awful \x1b[2J\x07 \x9b plot\r \u202e \ud800 film")
    plain, colored = terminal.render(result), terminal.render(result, use_color=True)
    assert plain.replace("\n", "").isprintable() and r"\x1b[2J" in plain
    assert colored != plain == ANSI_STYLE.sub("", colored)


def test_steering_starts_with_the_edited_text_and_ends_with_its_notes(model):
    result = steerlib.steer(model, "An awful film.", method="post")
    result = replace(result, note="Truncated.", unchanged_sentences=("I \x1b left.",))
    lines = repr(result).splitlines()
    assert lines[0] == result.text
    assert (lines[-3], lines[-1]) == ("Truncated.", r"  - I \x1b left.")


def test_explanation_marks_unknown_words(model):
    assert re.search(r"zxqvy.*\(unknown\)", repr(steerlib.explain(model, "The zxqvy was dreadful")))


def test_long_explanation_has_the_whole_text_and_a_short_table(model):
    text = "The plot is dull. " * 200
    output = repr(steerlib.explain(model, text))
    assert text in output and len(output.splitlines()) < 30
