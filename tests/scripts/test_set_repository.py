import importlib.util
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from scripts.set_repository import INSTALL_CELL, ROOT, find_stale_files, set_repository

URL = "https://github.com/OWNER/NAME"
NOTEBOOK = "notebooks/01_explaining.ipynb"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "notebooks").mkdir()
    for name in ("pyproject.toml", NOTEBOOK):
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / "README.md").write_text(f"<!-- colab: {NOTEBOOK} --><!-- /colab -->\n")
    set_repository(tmp_path, "")
    return tmp_path


def test_find_stale_files_finds_none_in_the_repository():
    assert not list(find_stale_files(ROOT)), "run: python scripts/set_repository.py"


def test_set_repository_writes_and_removes_the_url(root):
    before = {path: path.read_bytes() for path in root.rglob("*.*")}
    set_repository(root, URL)
    link = f"/github/OWNER/NAME/blob/main/{NOTEBOOK}"
    assert link in (root / "README.md").read_text("utf-8")
    notebook = (root / NOTEBOOK).read_text("utf-8")
    assert link in notebook and f'SOURCE = \\"{URL}\\"' in notebook
    assert not find_stale_files(root)
    set_repository(root, "")
    assert {path: path.read_bytes() for path in before} == before


def test_set_repository_rejects_an_invalid_url(root):
    with pytest.raises(ValueError, match="not a URL"):
        set_repository(root, 'my "repository"')


def write_wheel(name, version):
    metadata = f"steerlib-{version}.dist-info"
    with zipfile.ZipFile(name, "w") as wheel:
        wheel.writestr("steerlib/__init__.py", version)
        wheel.writestr(
            f"{metadata}/METADATA", f"Metadata-Version: 2.1\nName: steerlib\nVersion: {version}\n"
        )
        wheel.writestr(f"{metadata}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{metadata}/RECORD", "")
    return Path(name).read_bytes()


def run_install_cell(source=""):
    exec(INSTALL_CELL.format(repository=source), {})


@pytest.fixture
def site(monkeypatch, tmp_path):
    """Where pip installs, offline, for an empty working directory and no importable steerlib."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    monkeypatch.setenv("PIP_TARGET", str(tmp_path / "site"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    return tmp_path / "site"


def mock_colab(monkeypatch, upload):
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "google.colab.files", SimpleNamespace(upload=upload))


@pytest.mark.parametrize("suffix", ["", " (1) (2)"])
def test_install_cell_installs_a_wheel_uploaded_in_colab(site, monkeypatch, suffix):
    name = f"steerlib-1.0-py3-none-any{suffix}.whl"
    # Colab saves each file in the working directory, and returns its name and content.
    mock_colab(monkeypatch, lambda: {name: write_wheel(name, "1.0")})
    run_install_cell()
    assert (site / "steerlib/__init__.py").read_text() == "1.0"


def test_install_cell_installs_the_latest_of_several_uploads(site, monkeypatch):
    mock_colab(monkeypatch, lambda: pytest.fail("a wheel is already there"))
    Path("steerlib-0.9-py3-none-any.whl").write_text("an interrupted upload")
    os.utime("steerlib-0.9-py3-none-any.whl", (0, 0))
    write_wheel("steerlib-0.10-py3-none-any (1).whl", "0.10")
    run_install_cell()
    assert (site / "steerlib/__init__.py").read_text() == "0.10"


def test_install_cell_asks_for_source_after_a_cancelled_upload(site, monkeypatch):
    mock_colab(monkeypatch, dict)
    with pytest.raises(RuntimeError, match="Set SOURCE"):
        run_install_cell()


def test_install_cell_passes_a_git_url_to_pip_and_reports_its_error(site, monkeypatch):
    def run_pip(command, **options):
        return subprocess.CompletedProcess(command, 1, "", f"failed on {command[-1]}")

    monkeypatch.setattr(subprocess, "run", run_pip)
    with pytest.raises(RuntimeError, match=rf"failed on git\+{URL}"):
        run_install_cell(URL)
