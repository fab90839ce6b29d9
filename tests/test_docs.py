"""The Python examples of each documentation page run, and its relative links resolve."""

import re
import runpy
import shutil
from pathlib import Path

import pytest

from tests.hub_models import MASKED_MODEL, SENTIMENT_MODEL, get_cached_directory

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def extract_scripts(page):
    """Join a page's examples. One with a main guard is a script of its own: workers import it."""
    blocks = re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    scripts = [block for block in blocks if "__main__" in block]
    joined = "\n".join(block for block in blocks if block not in scripts)
    return [joined, *scripts] if joined else scripts


@pytest.mark.parametrize("page", list(filter(extract_scripts, PAGES)), ids=lambda page: page.stem)
def test_page_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data", ignore=shutil.ignore_patterns("aclImdb*"))
    monkeypatch.chdir(tmp_path)
    for source in extract_scripts(page):
        if "dask.distributed" in source and page.stem == "command-line":
            continue  # tests/io/test_batch.py runs this script, and also checks its output
        for name in (MASKED_MODEL, SENTIMENT_MODEL):
            if name in source:
                source = source.replace(name, get_cached_directory(name))
        script = tmp_path / "page.py"
        script.write_text(source, "utf-8")
        assert "steerlib" in runpy.run_path(str(script), run_name="__main__")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page_links_resolve(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
