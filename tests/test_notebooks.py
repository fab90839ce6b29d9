"""Every notebook runs from top to bottom, alone and offline."""

import json

import nbformat
import pytest

from scripts.run_notebooks import (
    NOTEBOOK_DIRECTORY,
    WIDGET_MIME_TYPE,
    clean_for_github,
    execute_notebook,
)
from tests.hub_models import CAUSAL_MODEL, MASKED_MODEL, SENTIMENT_MODEL, get_cached_directory

PATHS = sorted(NOTEBOOK_DIRECTORY.glob("*.ipynb"))


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_each_figure_once(path, tiny_corpus_folder, monkeypatch):
    monkeypatch.setenv("STEERLIB_DATA", str(tiny_corpus_folder))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    source = "".join(cell.source for cell in nbformat.read(path, as_version=4).cells)
    for keyword, name in (
        ("gpt2", CAUSAL_MODEL),
        ("mlm", MASKED_MODEL),
        ("sst-2", SENTIMENT_MODEL),
    ):
        if keyword in source:
            get_cached_directory(name)
    notebook = execute_notebook(path, timeout=600)
    for cell in notebook.cells:
        outputs = [output.get("data", {}) for output in cell.get("outputs", [])]
        images = [data["image/png"] for data in outputs if "image/png" in data]
        assert len(images) == len(set(images))
        if cell.cell_type == "code" and cell.source.endswith(".plot()"):
            assert images

    saved = clean_for_github(notebook)
    nbformat.validate(saved)
    assert WIDGET_MIME_TYPE not in json.dumps(saved) and "widgets" not in saved.metadata


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_a_committed_notebook_holds_no_widget_state_and_no_error(path):
    notebook = nbformat.read(path, as_version=4)
    assert "widgets" not in notebook.metadata
    kinds = {output.output_type for cell in notebook.cells for output in cell.get("outputs", [])}
    assert "error" not in kinds
