from xml.etree import ElementTree

import pytest

from steerlib.embedding_space.neighborhood import compute_neighborhood
from steerlib.views.drawing import Text
from steerlib.views.gradient_plot import GradientLayout
from steerlib.views.svg import render_svg
from tests.backends import SubwordClassifier


def get_text_positions(drawing):
    return {item.text: tuple(item.point) for item in drawing.primitives if isinstance(item, Text)}


def test_layout_keeps_labels_in_position_when_the_sliders_move(model):
    neighborhood = compute_neighborhood(model, "A ridiculous movie", "ridiculous")
    layout = GradientLayout(neighborhood)
    few, many = (get_text_positions(layout.build_drawing(n, n)) for n in (5, 30))
    assert few.items() < many.items()
    assert {neighborhood.words[index] for index in neighborhood.select_neighbors(5)} < few.keys()


@pytest.mark.parametrize("word", ["awfulness", "great"], ids=["replacement", "no replacement"])
def test_drawing_is_valid_svg_with_a_color_bar(word):
    model = SubwordClassifier()
    model.labels = ("a", "<b&>")
    svg = render_svg(GradientLayout(compute_neighborhood(model, word, word)).build_drawing(40))
    assert {word, "Change in log-odds of <b&>"} <= set(ElementTree.fromstring(svg).itertext())
    assert "nan" not in svg
