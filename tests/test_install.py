"""The package works outside the checkout, with no network."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import steerlib

ROOT = Path(__file__).parent.parent
REVIEW = "This is a ridiculous movie and you should never see it"
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation"]


@pytest.fixture
def source(tmp_path):
    """A repository of what git would keep of this checkout."""
    source = tmp_path / "source"
    # Another process may be writing bytecode during the copy.
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "steerlib", source / "steerlib", ignore=ignore)
    for name in ("pyproject.toml", "requirements.txt", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy", "--no-gpg-sign"]):
        subprocess.run([*git, *command], check=True)
    return source


@pytest.mark.parametrize("source_kind", ["wheel", "git"])
def test_installed_package_steers_a_sentence(model, source, tmp_path, source_kind):
    package = f"git+{source.as_uri()}"
    if source_kind == "wheel":
        subprocess.run([*PIP, "wheel", *OFFLINE, "-w", tmp_path, source], check=True)
        (package,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    subprocess.run([*PIP, "install", *OFFLINE, "--target", site, package], check=True)

    def list_files(directory):
        paths = (directory / "steerlib").rglob("*.*")
        return {file.relative_to(directory) for file in paths if file.suffix != ".pyc"}

    assert list_files(site) == list_files(source)
    process = subprocess.run(
        [sys.executable, site / "bin" / "steerlib", "steer", REVIEW, "--target", "positive"],
        env=os.environ | {"PYTHONPATH": str(site)},
        cwd=site,
        capture_output=True,
        text=True,
        check=True,
    )
    assert steerlib.steer(model, REVIEW, "positive").text in process.stdout
