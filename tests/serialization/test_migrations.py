"""Models saved by release 0.1.0 (format 1) give the results that were recorded with it."""

import json
from pathlib import Path

import numpy as np
import pytest

import steerlib

FORMAT_1_DIRECTORY = Path(__file__).parent / "format_1"
EXPECTED = json.loads((FORMAT_1_DIRECTORY / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_load_reproduces_format_1_results_before_and_after_resaving(name, tmp_path):
    expected, texts = EXPECTED[name], EXPECTED[name]["texts"]
    original = steerlib.load(FORMAT_1_DIRECTORY / f"{name}.steer")
    original.save(tmp_path / "resaved.steer")
    for model in (original, steerlib.load(tmp_path / "resaved.steer")):
        assert list(model.labels) == expected["labels"]
        np.testing.assert_allclose(model.probabilities(texts), expected["probabilities"], atol=1e-5)
        explanation = steerlib.explain(model, texts[1], model.labels[1], method="gradient_x_input")
        np.testing.assert_allclose(explanation.pull, expected["gradient_x_input"], atol=1e-3)
        result = steerlib.predict_and_make_it_better(model, texts[0], model.labels[1])
        assert result.text == expected["post_edit"]
