import gc
import weakref
from io import BytesIO
from itertools import combinations

import matplotlib as mpl
import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import same_color
from matplotlib.figure import Figure
from matplotlib.text import Text

import steerlib
from steerlib.embedding_space.neighborhood import compute_neighborhood
from steerlib.text.vocabulary import Vocabulary
from tests.backends import SubwordClassifier

REVIEW = "This is a ridiculous movie and you should never see it"
LONG_REVIEW = steerlib.demos()[3].text
MARKUP = r"bad $5 or $10, $\frac{ \x <script> 映画 🎬" + " \x1b[31m \ud800"
COLUMN_SIZE, DEFAULT_SIZE = (3.3, 2.5), (6.4, 4.8)
PLOT_FUNCTIONS = {
    "gradient": lambda model, text, **options: steerlib.plot_gradient(model, text, 0, **options),
    "dimensions": steerlib.plot_dimensions,
    "sentence": steerlib.plot_sentence,
    "scores": lambda model, text, **options: steerlib.explain(model, text).plot(**options),
    "path": lambda model, text, **options: steerlib.steer(model, text, method="post").plot(
        **options
    ),
    "survey": lambda model, text, **options: steerlib.survey(model, [text] * 3, sample=0).plot(
        **options
    ),
    "editors": lambda model, text, **options: steerlib.plot_editors(**options),
}


def create_axes(size, column_count=1, **options):
    figure = Figure(figsize=size, **options)
    FigureCanvasAgg(figure)
    return figure.subplots(1, column_count)


def get_drawn_texts(figure):
    """Render `figure`, and return the texts that it draws."""
    texts, draw = [], Text.draw

    def record_and_draw(text, renderer):
        if text.get_visible() and text.get_text():
            texts.append(text)
        draw(text, renderer)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", record_and_draw)
        figure.canvas.draw()
    return list(dict.fromkeys(texts))


def get_drawn_strings(figure):
    return [text.get_text() for text in get_drawn_texts(figure)]


def assert_legible(figure):
    """Check that all text is at least 7 points, inside the figure, and apart from other text."""
    texts = get_drawn_texts(figure)
    assert min(text.get_fontsize() for text in texts) >= 7
    # An extent includes the font's ascent and descent, which adjacent rows may share.
    boxes = [(text.get_text(), text.get_window_extent().padded(-1)) for text in texts]
    assert not [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)]
    assert not [text for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4]


@pytest.fixture
def chinese_font(tmp_path, monkeypatch):
    """The name of an installed font whose only glyphs are 差, 好 and 棒."""
    pen = TTGlyphPen(None)
    pen.moveTo((100, 0))
    pen.lineTo((500, 800))
    pen.lineTo((900, 0))
    pen.closePath()
    builder, names = FontBuilder(1000), [".notdef", "triangle"]
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap(dict.fromkeys(map(ord, "差好棒"), "triangle"))
    builder.setupGlyf(dict.fromkeys(names, pen.glyph()))
    builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 100)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Test Hanzi", "styleName": "Regular", "psName": "Hanzi"})
    builder.setupOS2(sTypoAscender=800, sTypoDescender=-200)
    builder.setupPost()
    builder.save(tmp_path / "hanzi.ttf")
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    font_manager.fontManager.addfont(tmp_path / "hanzi.ttf")
    return "Test Hanzi"


@pytest.mark.parametrize("size", [COLUMN_SIZE, DEFAULT_SIZE])
@pytest.mark.parametrize("count", [0, 2, 5, 40])
def test_plot_gradient_labels_neighbors_without_overlap(model, count, size):
    ax = create_axes(size)
    figure = steerlib.plot_gradient(model, REVIEW, "ridiculous", neighbours=count, ax=ax)
    assert_legible(figure)
    neighborhood = compute_neighborhood(model, REVIEW, "ridiculous")
    labels = set(get_drawn_strings(figure)) & set(neighborhood.words)
    ends = {"ridiculous", neighborhood.replacement}
    assert ends <= labels
    assert min(count, 8 if size == COLUMN_SIZE else 36) <= len(labels - ends) <= count


def test_plot_gradient_colors_words_by_log_odds_delta(model):
    neighborhood = compute_neighborhood(model, REVIEW, "ridiculous")
    ax, color_bar_ax = steerlib.plot_gradient(model, REVIEW, "ridiculous").axes
    np.testing.assert_allclose(ax.collections[0].get_offsets(), neighborhood.points)
    red, _, blue, _ = ax.collections[0].get_facecolors().T
    advantages = neighborhood.log_odds_deltas - neighborhood.deletion_delta
    is_clear = abs(advantages) > 0.1 * abs(advantages).max()
    assert ((blue > red) == (advantages > 0))[is_clear].all()
    deltas = neighborhood.log_odds_deltas
    assert color_bar_ax.get_ylim() == pytest.approx((deltas.min(), deltas.max()))


def test_plot_gradient_reports_log_odds_if_the_probability_is_saturated(model):
    assert model.probability(LONG_REVIEW, "positive") < 0.001
    figure = steerlib.plot_gradient(model, LONG_REVIEW, "dull", plane="gradient")
    strings = "\n".join(get_drawn_strings(figure))
    assert "log-odds of positive −" in strings and "story is dull" in strings
    assert "holds 100% of the arrow" in strings


@pytest.mark.parametrize("name", PLOT_FUNCTIONS)
@pytest.mark.parametrize("text", ["awful", LONG_REVIEW], ids=["one word", "long review"])
def test_plot_is_legible_on_column_sized_axes(model, name, text):
    ax = create_axes(COLUMN_SIZE)
    assert PLOT_FUNCTIONS[name](model, text, ax=ax) is ax.figure
    assert tuple(ax.figure.get_size_inches()) == COLUMN_SIZE
    assert_legible(ax.figure)


@pytest.mark.parametrize("name", ["gradient", "dimensions", "sentence", "scores"])
def test_plot_of_1000_words_is_legible(model, name):
    assert_legible(PLOT_FUNCTIONS[name](model, f"{REVIEW}. " * 90))


def test_plot_leaves_other_axes_unchanged(model):
    ax, other = create_axes((6.6, 2.5), 2)
    position = other.get_position().bounds
    steerlib.plot_gradient(model, REVIEW, "ridiculous", ax=ax).canvas.draw()
    assert other.get_position().bounds == position and not other.has_data()


def test_labels_are_repositioned_when_the_figure_is_resized(model):
    figure = steerlib.plot_gradient(model, REVIEW, "ridiculous", neighbours=30)
    figure.canvas.draw()
    figure.set_size_inches(5.8, 3.6)
    assert_legible(figure)


@pytest.mark.parametrize("name", PLOT_FUNCTIONS)
def test_plot_obeys_rc_params(model, name):
    style = {"figure.figsize": (8, 6), "font.family": "serif", "font.size": 14}
    colors = dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], "white")
    with mpl.rc_context(style | colors | {"figure.facecolor": "black", "axes.facecolor": "black"}):
        figure = PLOT_FUNCTIONS[name](model, REVIEW)
        texts = get_drawn_texts(figure)
    assert tuple(figure.get_size_inches()) == (8, 6)
    assert same_color([figure.get_facecolor(), figure.axes[0].get_facecolor()], ["black"] * 2)
    for text in texts:
        assert text.get_fontfamily()[0] == "serif" and text.get_fontsize() > 11
        assert same_color(text.get_color(), "white")


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("parameter", ["font.family", "font.sans-serif"])
def test_plot_gradient_draws_chinese_labels_in_the_rc_params_font(chinese_font, parameter):
    model, translations = SubwordClassifier(), {"bad": "差", "good": "好", "great": "棒"}
    model.vocabulary = Vocabulary(translations.get(word, word) for word in model.vocabulary.words)
    with mpl.rc_context({parameter: [chinese_font]}):
        figure = steerlib.plot_gradient(model, "差", "差", ax=create_axes(DEFAULT_SIZE))
        assert {"差", "好", "棒"} <= set(get_drawn_strings(figure))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", ["gradient", "dimensions", "sentence", "scores", "path"])
def test_plot_draws_markup_literally_and_is_garbage_collected(model, name):
    figure = PLOT_FUNCTIONS[name](model, MARKUP)
    figure.savefig(BytesIO(), format="pdf")
    reference = weakref.ref(figure)
    del figure
    gc.collect()
    assert reference() is None


def test_plot_of_an_unknown_text_shows_the_note(model):
    (ax,) = steerlib.explain(model, "zxqvy").plot().axes
    assert ax.get_title().startswith("Nothing known") and not ax.patches
    with pytest.raises(ValueError, match="Nothing known"):
        steerlib.plot_sentence(model, "")


def test_plot_rejects_an_array_of_axes(model):
    with pytest.raises(TypeError, match="one matplotlib Axes"):
        steerlib.plot_sentence(model, REVIEW, ax=create_axes(DEFAULT_SIZE, 2))


def test_charts_draw_the_values_of_the_result(model):
    explanation, result = steerlib.explain(model, REVIEW), steerlib.steer(model, REVIEW)
    widths = [bar.get_width() for bar in explanation.plot().axes[0].patches]
    assert widths == pytest.approx(explanation.scores)
    assert tuple(result.plot().axes[0].lines[0].get_xdata()) == result.path
