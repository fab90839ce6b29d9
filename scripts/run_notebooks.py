"""Execute the notebooks, and save them with outputs that GitHub can show.

python scripts/run_notebooks.py           # all of them
python scripts/run_notebooks.py 01 02     # those whose names contain one of these
"""

import argparse
import re
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from steerlib.atomic import open_atomic

NOTEBOOK_DIRECTORY = Path(__file__).resolve().parent.parent / "notebooks"
WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"
WIDGET_PLACEHOLDER = "*Run the notebook to use the controls that appear here.*"


def execute_notebook(path: Path, timeout: int | None = None) -> nbformat.NotebookNode:
    """Run a notebook alone in an empty directory, as Colab would."""
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as directory:
        NotebookClient(
            notebook,
            timeout=timeout,
            kernel_name="python3",
            record_timing=False,
            coalesce_streams=True,
            resources={"metadata": {"path": directory}},
        ).execute()
    return notebook


def clean_for_github(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Remove widgets, which the viewer rejects, and machine-specific logs and progress bars."""
    notebook.metadata.pop("widgets", None)
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        if cell.cell_type != "code":
            continue
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        # A studio or slider also displays an invisible widget, which has no plain-text form.
        cell.outputs = [o for o in cell.outputs if set(o.get("data", ())) != {WIDGET_MIME_TYPE}]
        for output in cell.outputs:
            data = output.get("data", {})
            if WIDGET_MIME_TYPE in data:
                output.data = {"text/markdown": WIDGET_PLACEHOLDER}
            elif "text/plain" in data:
                data["text/plain"] = re.sub(r" at 0x[0-9a-f]+>$", ">", data["text/plain"])
    return notebook


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", help="parts of the notebooks' names")
    names, paths = parser.parse_args().names, sorted(NOTEBOOK_DIRECTORY.glob("*.ipynb"))
    for name in names:
        if not any(Path(name).name in path.name for path in paths):
            parser.error(f"no notebook's name contains {name!r}")
    for path in paths:
        if not names or any(Path(name).name in path.name for name in names):
            print(f"running {path.name}", flush=True)
            executed = clean_for_github(execute_notebook(path))
            with open_atomic(path) as file:
                file.write(f"{nbformat.writes(executed)}\n".encode())
