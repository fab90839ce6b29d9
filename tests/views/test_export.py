import re

import pytest
from PIL import Image

import steerlib

REVIEW = "An awful <script>alert(1)</script></textarea> plot, and boring music for $5 or $10"


@pytest.fixture(scope="module")
def result(model):
    return steerlib.steer(model, REVIEW, "positive")


def test_page_contains_every_step_and_loads_no_resource(result, tmp_path):
    steerlib.export(result, tmp_path / "edits.html")
    page = (tmp_path / "edits.html").read_text("utf-8")
    assert page.count("<section") == len(result.path)
    assert page.count("<script") == page.count("</textarea") == 1
    assert not re.search(r"src=|href=|url\(|@import", page)


def test_gif_has_one_frame_per_step(result, tmp_path):
    steerlib.export(result, tmp_path / "edits.gif")
    with Image.open(tmp_path / "edits.gif") as animation:
        assert animation.n_frames == len(result.path)


@pytest.mark.parametrize("name", ["edits.html", "edits.GIF"])
def test_export_accepts_a_result_without_edits(model, tmp_path, name):
    steerlib.export(steerlib.steer(model, ""), tmp_path / name)
    assert (tmp_path / name).stat().st_size


def test_export_rejects_other_suffixes(result, tmp_path):
    with pytest.raises(ValueError, match=r"\.html or \.gif"):
        steerlib.export(result, tmp_path / "edits.pdf")
    assert not list(tmp_path.iterdir())
