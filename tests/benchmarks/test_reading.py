import re

import pytest

from benchmarks.reading.sheets import GRADE_COLUMNS, score_sheets, write_sheets


def test_score_sheets_maps_blind_grades_back_to_their_editors(tmp_path):
    versions = {"first": ["good film"] * 6, "second": ["bad good"] * 6, "copy": ["good film"] * 6}
    write_sheets(tmp_path, ["bad film"] * 6, ["positive"] * 6, versions, 6, seed=0)
    sheet = (tmp_path / "sheets" / "0.md").read_text()
    assert not re.search("first|second|copy", sheet)
    found = re.findall(r"^([A-Z]): (.*)", sheet, re.MULTILINE)
    assert {letter for letter, text in found if text == "good film"} == {"A", "B"}
    with pytest.raises(ValueError, match="has no grade"):
        score_sheets(tmp_path)

    rows = [
        f"{index // 2},{letter},{'1,0,0,1' if text == 'good film' else '0,1,2,1'}"
        for index, (letter, text) in enumerate(found)
    ]
    header = ",".join(["item", "version", *GRADE_COLUMNS])
    (tmp_path / "sheets" / "0.csv").write_text("\n".join([header, *rows]))
    faults = dict(re.findall(r"^\| (\w+) \| ([\d.]+)", score_sheets(tmp_path), re.MULTILINE))
    assert faults == {"first": "0.00", "second": "3.00", "copy": "0.00"}
