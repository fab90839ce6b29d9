"""Redraw the figures and animations of the README and the docs.

python -m scripts.draw_figures [--output DIRECTORY]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

import steerlib
from steerlib.atomic import open_atomic
from steerlib.views.figure import render_png

FIGURES_DIRECTORY = Path(__file__).resolve().parent.parent / "docs" / "figures"
REVIEW = "This is a ridiculous movie and you should never see it"
MIXED_REVIEW = "I loved this film, but the main actor sucks."


def generate_figures(model: steerlib.Classifier) -> Iterator[tuple[str, Figure]]:
    """Yield each figure with the stem of its file name."""
    demo = steerlib.demos()[-1]
    yield "gradient", steerlib.plot_gradient(model, REVIEW, "ridiculous")
    yield "gradient-plane", steerlib.plot_gradient(model, demo.text, "dull", plane="gradient")
    yield "dimensions", steerlib.plot_dimensions(model, "I hate this film")
    yield "sentence", steerlib.plot_sentence(model, MIXED_REVIEW)
    yield "scores", steerlib.explain(model, REVIEW).plot()
    yield "path", steerlib.steer(model, demo.text, demo.target).plot()

    figure, (left, right) = plt.subplots(1, 2, figsize=(6.6, 2.5), layout="constrained")
    steerlib.explain(model, REVIEW).plot(ax=left)
    steerlib.plot_gradient(model, REVIEW, "ridiculous", neighbours=8, ax=right)
    yield "paper", figure


def write_figures(output_directory: Path) -> None:
    """Write a PNG for each figure and a GIF for each demo."""
    model = steerlib.load()
    for name, figure in generate_figures(model):
        with open_atomic(output_directory / f"{name}.png") as file:
            file.write(render_png(figure, dpi=170))
    for name, text, target in steerlib.demos():
        result = steerlib.steer(model, text, target)
        steerlib.export(result, output_directory / f"{name.replace(' ', '-')}.gif")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--output", type=Path, default=FIGURES_DIRECTORY, metavar="DIRECTORY")
    write_figures(parser.parse_args().output)
