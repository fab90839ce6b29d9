"""Write blind sheets, and score their grades."""

import csv
import json
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import batched
from pathlib import Path
from string import ascii_uppercase

import numpy as np

from benchmarks.measures import (
    compute_word_edit_rate,
    format_estimate,
    format_proportion,
    format_table,
)

INSTRUCTIONS = Path(__file__).with_name("instructions.md").read_text("utf-8")
KEY_FILE = "key.json"
GRADE_COLUMNS = (
    "reads_as_target",
    "broken_phrase_count",
    "contradiction_count",
    "preserves_content",
)
HEADER = (
    "editor",
    "faults per text",
    "broken phrases",
    "contradictions",
    "reads as target",
    "content kept",
    "clean",
    "words changed",
)


def write_sheets(
    directory: Path,
    originals: Sequence[str],
    targets: Sequence[str],
    versions: Mapping[str, Sequence[str]],
    items_per_sheet: int,
    seed: int,
) -> None:
    """Write the sheets to `directory/sheets`, and the key, which no reader may see, beside it.

    Editors that wrote the same text share a letter, and so a grade.
    """
    rng = random.Random(seed)
    key, sections = [], []
    for index, (original, target) in enumerate(zip(originals, targets, strict=True)):
        texts = list(dict.fromkeys(edited[index] for edited in versions.values()))
        rng.shuffle(texts)
        letters = dict(zip(texts, ascii_uppercase, strict=False))
        key.append(
            {
                editor: [
                    letters[edited[index]],
                    round(compute_word_edit_rate(original, edited[index]), 4),
                ]
                for editor, edited in versions.items()
            }
        )
        lines = [f"## Item {index}: the target is {target}", f"Original: {original}"]
        lines += [f"{letter}: {text}" for text, letter in letters.items()]
        sections.append("\n\n".join(" ".join(x.replace("<br />", " ").split()) for x in lines))
    (directory / "sheets").mkdir(parents=True)
    (directory / KEY_FILE).write_text(json.dumps(key) + "\n")
    for number, part in enumerate(batched(sections, items_per_sheet, strict=False)):
        sheet = "\n\n".join([INSTRUCTIONS, *part]) + "\n"
        (directory / "sheets" / f"{number}.md").write_text(sheet, "utf-8")


def score_sheets(directory: Path) -> str:
    """Return a table with a row for each editor. Every version must have a grade."""
    grades = {
        (int(row["item"]), row["version"]): [int(row[column]) for column in GRADE_COLUMNS]
        for path in (directory / "sheets").glob("*.csv")
        for row in csv.DictReader(path.read_text("utf-8").splitlines())
    }
    by_editor = defaultdict(list)
    for index, item in enumerate(json.loads((directory / KEY_FILE).read_text())):
        for editor, (letter, changed_share) in item.items():
            if (index, letter) not in grades:
                raise ValueError(f"Version {letter} of item {index} has no grade in {directory}.")
            by_editor[editor].append([*grades[index, letter], changed_share])

    rows = []
    for editor, values in by_editor.items():
        on_target, broken, contradictions, content, changed = np.array(values).T
        faults = broken + contradictions
        rows.append(
            [
                editor,
                format_estimate(faults, np.mean, ".2f"),
                f"{broken.mean():.2f}",
                f"{contradictions.mean():.2f}",
                format_proportion(on_target > 0),
                format_proportion(content > 0),
                format_proportion((faults == 0) & (on_target > 0) & (content > 0)),
                f"{changed.mean():.1%}",
            ]
        )
    return format_table(HEADER, rows)
