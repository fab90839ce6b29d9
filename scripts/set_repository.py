"""Write the repository's public URL into the Colab badges and the install cells.

python scripts/set_repository.py URL    # change the setting in pyproject.toml, and apply it
python scripts/set_repository.py        # apply the current setting, such as to a new notebook
"""

import argparse
import re
import tomllib
from pathlib import Path

import nbformat

from steerlib.atomic import open_atomic

ROOT = Path(__file__).resolve().parent.parent

INSTALL_CELL = """\
# @title Install steerlib, unless it is already here
import importlib.util
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# @markdown A git URL or the path of a wheel. If it is empty, Colab asks you to upload a wheel.
SOURCE = "{repository}"  # @param {{type:"string"}}

if not getattr(importlib.util.find_spec("steerlib"), "origin", None):
    has_source = SOURCE.strip() or any(Path().glob("steerlib-*.whl"))
    if not has_source and "google.colab" in sys.modules:
        importlib.import_module("google.colab.files").upload()
    wheels = sorted(Path().glob("steerlib-*.whl"), key=lambda wheel: wheel.stat().st_mtime_ns)
    if not (source := SOURCE.strip() or (str(wheels[-1]) if wheels else "")):
        raise RuntimeError("Set SOURCE to steerlib's git URL, or to the path of its wheel.")
    if "://" in source and not source.startswith("git+") and not source.endswith(".whl"):
        source = f"git+{{source}}"
    with tempfile.TemporaryDirectory() as directory:
        # Browsers and Colab add " (1)" to a duplicate's name, which pip rejects.
        if source.endswith(".whl") and Path(source).is_file():
            name = re.sub(r"(?<=-any).*", ".whl", Path(source).name)
            source = str(shutil.copy(source, Path(directory, name)))
        command = [sys.executable, "-m", "pip", "install", "--quiet", source]
        pip = subprocess.run(command, capture_output=True, text=True)
    if pip.returncode:
        raise RuntimeError(f"pip could not install {{source}}:\\n{{pip.stderr}}")
    importlib.invalidate_caches()"""

# A badge is delimited by these two comments, the first of which names its notebook.
BADGE = re.compile(r"<!-- colab: (\S+) -->.*?<!-- /colab -->", re.DOTALL)


def insert_badges(markdown: str, repository: str) -> str:
    """Colab opens notebooks from GitHub only, so any other URL gets no badge."""
    project = re.fullmatch(r"https://github\.com/([^/]+/[^/]+?)(?:\.git)?/?", repository)

    def format_badge(match: re.Match[str]) -> str:
        link = ""
        if project:
            colab = "https://colab.research.google.com"
            link = (
                f"\n[![Open in Colab]({colab}/assets/colab-badge.svg)]"
                f"({colab}/github/{project[1]}/blob/main/{match[1]})\n"
            )
        return f"<!-- colab: {match[1]} -->{link}<!-- /colab -->"

    return BADGE.sub(format_badge, markdown)


def update_notebook(path: Path, repository: str) -> str:
    """Return the notebook at `path`, with a badge under its title and then the install cell."""
    notebook = nbformat.read(path, as_version=4)
    title = notebook.cells[0]
    if not BADGE.search(title.source):
        title.source += f"\n\n<!-- colab: notebooks/{path.name} --><!-- /colab -->"
    title.source = insert_badges(title.source, repository)

    install = notebook.cells[1]
    if not install.source.startswith(INSTALL_CELL.partition("\n")[0]):
        notebook.cells.insert(1, install := nbformat.v4.new_code_cell(id="install"))
    install.source = INSTALL_CELL.format(repository=repository)
    install.metadata.update(cellView="form", jupyter={"source_hidden": True})
    return f"{nbformat.writes(notebook)}\n"


def find_stale_files(root: Path, repository: str | None = None) -> dict[Path, str]:
    """Return the expected content of each file that is out of date."""
    project = root / "pyproject.toml"
    settings = project.read_text("utf-8")
    if repository is None:
        repository = tomllib.loads(settings)["tool"]["steerlib"]["repository"]
    if not re.fullmatch(r"|[a-z+]+://[\w.~:/@%+-]+", repository):
        raise ValueError(f"{repository!r} is not a URL such as https://HOST/OWNER/NAME")
    expected = {
        project: re.sub(r'(?m)^repository = ".*"', f'repository = "{repository}"', settings)
    }
    for page in [*root.glob("README.md"), *root.glob("docs/*.md")]:
        expected[page] = insert_badges(page.read_text("utf-8"), repository)
    for notebook in root.glob("notebooks/*.ipynb"):
        expected[notebook] = update_notebook(notebook, repository)
    return {path: text for path, text in expected.items() if text != path.read_text("utf-8")}


def set_repository(root: Path, repository: str | None = None) -> None:
    for path, text in sorted(find_stale_files(root, repository).items()):
        with open_atomic(path) as file:
            file.write(text.encode())
        print(f"wrote {path.relative_to(root)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("url", nargs="?", help='the git URL; "" unsets it')
    try:
        set_repository(ROOT, parser.parse_args().url)
    except ValueError as error:
        parser.error(str(error))
