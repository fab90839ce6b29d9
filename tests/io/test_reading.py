import bz2
import csv
import gzip
import io
import json
import lzma
import random
import re
import tracemalloc
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steerlib.io import reading
from steerlib.io.reading import open_rows, read_labelled
from steerlib.io.rows import MAX_ROW_CHARACTERS, SAMPLE_SIZE, InputError
from steerlib.text.validation import MAX_CHARACTERS

TEXTS = ['Café "noir", très bon; really.\nNot bad at all', "NA", "null", "10", "A dull, slow film"]
TABLE = [["id", "review", "sentiment"]] + [
    [str(n), text, ("negative", "positive")[n % 2]] for n, text in enumerate(TEXTS)
]


def format_table(rows=TABLE, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read_rows(tmp_path):
    def read_rows(content, name="reviews.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        with open_rows(path, **options) as rows:
            return list(rows)

    return read_rows


def get_texts(rows):
    return [row.text if row.error is None else None for row in rows]


DIALECTS = {
    "clean": format_table(),
    "byte-order mark": "\ufeff" + format_table(),
    "semicolons": format_table(delimiter=";"),
    "tabs": format_table(delimiter="\t"),
    "bars": format_table(delimiter="|"),
    "CRLF": format_table().replace("\n", "\r\n"),
    "CR": format_table().replace("\n", "\r"),
    "all quoted": format_table(quoting=csv.QUOTE_ALL),
    "empty rows": "\n" + format_table([TABLE[0], [], *TABLE[1:3], ["", "", ""], *TABLE[3:], []]),
    "title": "Film reviews\n" + format_table(),
    "title with a comma": "Reviews, March\n\n" + format_table(),
    "title named like a column": "Review\n" + format_table(),
    "metadata rows": "Exported,2024-01-01,UTC\nSource,Shop,Web\n\n" + format_table(),
    "comment rows": "# Exported: today\n# Source: shop\n" + format_table(),
    "trailing delimiters": format_table([TABLE[0], *([*row, ""] for row in TABLE[1:])]),
    "padded title": "Reviews;;\n;;\n" + format_table(delimiter=";"),
    "separator hint": "sep=;\n" + format_table(delimiter=";"),
    "capitals": format_table([["ID", " Review ", "Sentiment"], *TABLE[1:]]),
    "empty columns": format_table([["", *row, "", ""] for row in TABLE]),
    "joined files": format_table(TABLE[:3]) + "\ufeff" + format_table([TABLE[0], *TABLE[3:]]),
    "no final line break": format_table().rstrip(),
}


@pytest.mark.parametrize("content", DIALECTS.values(), ids=DIALECTS)
def test_open_rows_reads_every_dialect_as_the_clean_table(read_rows, content):
    rows = read_rows(content)
    assert get_texts(rows) == TEXTS
    assert [list(row.fields.values()) for row in rows] == TABLE[1:]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('id, review\n1, "Good, I think" \n2, Bad film \n', ["Good, I think", "Bad film"]),
        ("review\nGood, I think\nNA\n", ["Good, I think", "NA"]),
        (
            "review\nGood, I think\nBad, I fear\nreview\n",
            ["Good, I think", "Bad, I fear", "review"],
        ),
        ('review\n"Good, I think"\n', ["Good, I think"]),
        ("My export\n\nreview\nGood\n", ["Good"]),
        (",review\n0,Good\n1,Bad\n", ["Good", "Bad"]),
        ("title,reviewText,review_id\nA long title,It was a good film,7\n", ["It was a good film"]),
        ("nr,kritik\n1,Ein sehr guter Film\n", ["Ein sehr guter Film"]),
        ("编号,评论\n1,非常好看\n", ["非常好看"]),
        ("Timestamp,What did you think?\n2020-01-02,It was very good\n", ["It was very good"]),
        ("text,feedback\nIt was very good,yes\n", ["It was very good"]),
        ("review,label\n10,pos\n", ["10"]),
        ("review;stars\nGood, fun;4,5\nBad, dull;1,5\n", ["Good, fun", "Bad, dull"]),
        ('review,stars\n"Jaws" is great,5\nBad,1\n', ['"Jaws" is great', "Bad"]),
        ('review,label\n"Good, I think\nyes",pos\n', ["Good, I think\nyes"]),
        ("review,stars\n", []),
        ("Timestamp,Opinion,Comments\n2020,This is a dull film,\n", ["This is a dull film"]),
        ("review,target\n'=1+1' is a film,x\n", ["'=1+1' is a film"]),
    ],
)
def test_open_rows_selects_the_text_column(read_rows, content, expected):
    assert get_texts(read_rows(content)) == expected


@pytest.mark.parametrize(
    "content",
    [
        "title,selftext,num_comments\nBad film really,This is a dull and tired film,3\n",
        "title,selftext,comments\nBad,This is a dull and tired film,3\n",
        "Timestamp,Answer,Comments\n2020,This is a dull and tired film,\n",
        "Timestamp,Answer,Comments\n2020,This is a dull and tired film,no thanks\n",
        "id,description,review\n1,This is a dull and tired film,pending\n",
        "id,title,review\n1,Jaws,\n",
        "review,text\nIt was very good,It was very bad\n",
    ],
)
def test_open_rows_asks_for_an_ambiguous_column(read_rows, content):
    name, text = (line.split(",")[1] for line in content.splitlines())
    with pytest.raises(ValueError, match=f"'{name}'.*`column`"):
        read_rows(content)
    for column in (name, name.upper(), 2):
        assert get_texts(read_rows(content, column=column)) == [text]
    with pytest.raises(ValueError, match=f"no column 'nope'.*'{name}'"):
        read_rows(content, column="nope")


@pytest.mark.parametrize(
    "lines",
    [
        ["A dull film,neg", "I loved all of it,pos", "", "Great content,good", "A bad film,neg"],
        ["A dull film,neg", "I loved all of it,pos", "", "Comment,good", "A very bad film,neg"],
        ["A dull and tired film,neg", "", "Review,good", "A very bad film,neg"],
        ["Great content", "I loved every minute of it", "A bad film"],
        ["A dull film", "I loved it", "", "Feedback", "A bad film"],
        ["Superb", "I loved every minute of it"],
        ["Superb,positive", "A very bad film,negative"],
        ["Great review,5", "It is a very bad film,1"],
        ["I love this app,feedback", "It crashes at start,bug"],
    ],
)
def test_open_rows_never_takes_data_for_a_header_or_title(read_rows, lines):
    content = "\n".join(lines)
    for column in (None, 1):
        with pytest.raises(ValueError, match="`header=False`"):
            read_rows(content, column=column)
    assert get_texts(read_rows(content, header=False)) == [x.split(",")[0] for x in lines if x]


def test_open_rows_does_not_split_headerless_texts_at_their_commas(read_rows):
    texts = ["I loved all of it, really", "A very bad film, sadly"]
    with pytest.raises(ValueError, match='`format="lines"`'):
        read_rows("\n".join(texts), header=False)
    assert get_texts(read_rows("\n".join([*texts, "Dull"]), header=False)) == [*texts, "Dull"]


def test_open_rows_reports_the_title_and_counts_skipped_rows(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("March export\n\nid,review\n1,Good\n,\nid,review\n2,Bad\n")
    with open_rows(tmp_path / "a.csv") as rows:
        assert (get_texts(rows), rows.table.skipped_count) == (["Good", "Bad"], 4)
    assert "skipped the title 'March export'" in caplog.text


def test_open_rows_keeps_columns_with_duplicate_names(read_rows):
    fields = read_rows("review,a,a,\nGood,1,2,3\n")[0].fields
    assert fields == {"review": "Good", "a": "1", "a_2": "2", "column_4": "3"}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("suffix", ["csv", "txt", "jsonl"])
def test_open_rows_asks_for_the_encoding(read_rows, suffix, encoding):
    content = {"csv": "review\nCafé\n", "txt": "Café\n", "jsonl": '"Café"\n'}[suffix]
    with pytest.raises(ValueError, match=r"not UTF-8.*`encoding`"):
        read_rows(content.encode(encoding), f"a.{suffix}")
    assert read_rows(content.encode(encoding), f"a.{suffix}", encoding=encoding)[0].text == "Café"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('2,"never closed', "unmatched quote"),
        ("2,a comma, unquoted", "more cells"),
        ("2", "fewer cells"),
        ("2, ", "missing"),
        ("2," + "a" * (MAX_CHARACTERS + 1), "limit"),
    ],
    ids=["quote", "comma", "short", "empty", "long"],
)
def test_open_rows_reports_a_malformed_row_in_order(read_rows, line, cause):
    rows = read_rows(f'id,review\n1,Good\n{line}\n3,Bad\n4,"So,\nso"\n')
    assert get_texts(rows) == ["Good", None, "Bad", "So,\nso"]
    assert rows[1].location == "line 3" and cause in rows[1].error


def test_open_rows_reports_both_halves_of_a_split_row(read_rows):
    rows = read_rows("id,review,label\n1,Dull,neg\n2,This was\nsplit over lines,pos\n3,Good,pos\n")
    assert get_texts(rows) == ["Dull", None, None, "Good"]


def test_open_rows_does_not_merge_rows_between_stray_quotes(read_rows):
    texts = [
        '"Awful film, never again',
        "I loved it",
        "A bad film",
        'The screen is 15"',
        "Good one",
    ]
    rows = [("text", "label"), *zip(texts, "neg pos neg neg pos".split(), strict=True)]
    assert get_texts(read_rows("\n".join(map("\t".join, rows)), "a.tsv")) == texts
    assert get_texts(read_rows("\n".join(map(",".join, rows)))) == [
        None,
        *texts[1:3],
        None,
        texts[4],
    ]
    assert get_texts(read_rows('review\tid\n"Good\t1\nBad\t2\n', "a.tsv")) == ['"Good', "Bad"]


def test_open_rows_keeps_json_values_and_reports_invalid_lines(read_rows):
    content = (
        '{"id": [1], "review": "Good"}\n\n{"Review": 10}\n{"review": null}\n{oops\n7\n"Bad"\n{}\n'
        '{"review": NaN}\n'
    )
    rows = read_rows(content, "reviews.jsonl")
    assert get_texts(rows) == ["Good", "10", None, None, None, "Bad", None, None]
    assert rows[0].fields == {"id": [1], "review": "Good"}
    assert "missing" in rows[-1].error


OBJECTS = [dict(zip(TABLE[0], row, strict=True)) for row in TABLE[1:]]
COLUMNS = {name: [row[name] for row in OBJECTS] for name in TABLE[0]}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("suffix", ["json", "jsonl"])
@pytest.mark.parametrize(
    "document",
    [
        OBJECTS,
        {"description": "Reviews exported from the shop", "data": OBJECTS},
        {"tags": ["films"], "result": {"reviews": OBJECTS}},
        COLUMNS,
        {name: dict(enumerate(values)) for name, values in COLUMNS.items()},
    ],
    ids=["array", "wrapped", "nested", "column lists", "column mappings"],
)
def test_open_rows_reads_every_json_layout(read_rows, document, suffix, indent):
    rows = read_rows("\ufeff" + json.dumps(document, indent=indent), f"a.{suffix}")
    assert (get_texts(rows), [row.fields for row in rows]) == (TEXTS, OBJECTS)


def test_open_rows_streams_a_json_array_across_buffer_boundaries(read_rows):
    items = [{"text": f"text {n}" * (n % 900 + 1), "x": float("nan")} for n in range(0, 3000, 7)]
    rows = read_rows(json.dumps(items, indent=1), "a.json")
    assert [row.fields for row in rows] == [item | {"x": None} for item in items]


def format_workbook(**sheets):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(file)
    return file.getvalue()


def format_parquet(columns):
    pyarrow.parquet.write_table(pyarrow.table(columns), file := io.BytesIO())
    return file.getvalue()


BINARY_FILES = {
    "a.xlsx": format_workbook(Notes=[["Exported today"]], Data=[["Film reviews"], [], *TABLE]),
    "a.parquet": format_parquet(COLUMNS),
    "a.csv.gz": gzip.compress(format_table().encode()),
    "a.CSV.BZ2": bz2.compress(format_table().encode()),
    "a.json.xz": lzma.compress(json.dumps(OBJECTS).encode()),
}


@pytest.mark.parametrize("name", BINARY_FILES)
def test_open_rows_reads_binary_formats_and_rejects_truncated_ones(read_rows, name):
    rows = read_rows(BINARY_FILES[name], name)
    assert (get_texts(rows), [row.fields for row in rows]) == (TEXTS, OBJECTS)
    with pytest.raises(ValueError, match=f"{name}: cannot be read"):
        read_rows(BINARY_FILES[name][:-30], name)


def test_open_rows_asks_for_an_ambiguous_sheet(read_rows):
    content = format_workbook(May=TABLE, June=[["review"], ["=1+1"], [10]])
    with pytest.raises(ValueError, match=r"'May', 'June'.*`sheet`"):
        read_rows(content, "a.xlsx")
    assert get_texts(read_rows(content, "a.xlsx", sheet="June")) == ["=1+1", "10"]


def test_open_rows_ignores_a_wrong_sheet_dimension(read_rows):
    source, file = zipfile.ZipFile(io.BytesIO(format_workbook(Data=TABLE))), io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, re.sub(rb'ref="A1:C6"', b'ref="A1:C2"', source.read(name)))
    assert get_texts(read_rows(file.getvalue(), "a.xlsx")) == TEXTS


def test_open_rows_reads_plain_lines_verbatim(read_rows):
    rows = read_rows('\ufeff"Good", yes\r\n\r\n NA\r\n', "a.txt")
    assert get_texts(rows) == ['"Good", yes', " NA"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.json", '[{"text": "Good"}, {"text": "Ba', "item 2"),
        ("a.json", '["Good"]\n["Bad"]', "after the array"),
        ("a.json", json.dumps({"train": OBJECTS, "test": OBJECTS}), "'train', 'test'"),
        ("a.xls", "x", "'xls'.*`format`"),
        ("a.txt", "review\tstars\nGood\t5\n", "table.*`format`"),
        ("a.txt", json.dumps(OBJECTS), "JSON.*`format`"),
        ("a.txt", "a" * (MAX_ROW_CHARACTERS + 1), "line 1 is over the limit"),
    ],
    ids=range(8),
)
def test_open_rows_names_the_cause_of_a_rejection(read_rows, name, content, cause):
    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        read_rows(content, name)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json"])
def test_open_rows_keeps_memory_flat(tmp_path, suffix):
    path, text, count = tmp_path / f"a.{suffix}", "A good film. " * 80, 40 * SAMPLE_SIZE
    content = {
        "csv": "id,review\n" + f"1,{text}\n" * count,
        "jsonl": f'{{"text": "{text}"}}\n' * count,
        "json": json.dumps([{"text": text}] * count),
    }
    path.write_text(content[suffix])
    tracemalloc.start()
    try:
        with open_rows(path) as rows:
            assert sum(row.text == text for row in rows) == count
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()


WORDS = 'a good dull film , ; | " \' \n \t 15" 1,000 10 NA café 好 =1 review content text'.split(
    " "
)


def generate_table(generator):
    """Return the content of a random table, its suffix, whether it has a header, and its texts."""
    choose = generator.choice
    delimiter, has_header = choose(",;\t|"), generator.random() < 0.8
    is_unquoted = delimiter == "\t" and generator.random() < 0.5
    words = [word for word in WORDS if not (is_unquoted and word.isspace())]
    texts = [
        " ".join([choose(["It was", "So", '"Very', "Great"]), *generator.choices(words, k=length)])
        + choose([" indeed", " to me."])
        for length in generator.choices(range(1, 9), k=generator.randint(1, 12))
    ]
    columns = [
        [choose(["text", "Review", "reviewText", "kritik"]), *texts],
        *generator.sample(
            [
                [choose(["id", ""]), *map(str, range(len(texts)))],
                ["label", *generator.choices(["pos", "neg"], k=len(texts))],
                ["comments", *generator.choices(["", "3"], k=len(texts))],
                ["price", *generator.choices(["4,5", "1.25"], k=len(texts))],
            ],
            generator.randint(0, 3),
        ),
    ]
    generator.shuffle(columns)
    rows = list(zip(*columns, strict=True))[not has_header :]
    for _ in range(choose([0, 0, 2])):
        rows.insert(generator.randint(0, len(rows)), choose([[], [""] * len(columns)]))
    if has_header:
        rows[:0] = choose([[], [], [["Film reviews"]], [["Export of May"], []]])
    quoting, newline = choose([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), choose(["\n", "\r\n"])
    content = format_table(rows, delimiter=delimiter, quoting=quoting, lineterminator=newline)
    if is_unquoted and len(columns) > 1:
        content = "".join("\t".join(row) + newline for row in rows)
    return (
        choose(["", "\ufeff"]) + content,
        "tsv" if delimiter == "\t" else "csv",
        has_header,
        texts,
    )


def test_open_rows_returns_every_text_of_a_random_table_or_an_error(read_rows):
    exact_count, seeds = 0, range(1000)
    for seed in seeds:
        content, suffix, has_header, expected = generate_table(random.Random(seed))
        for header in {True, has_header}:
            try:
                actual = get_texts(read_rows(content, f"a.{suffix}", header=header))
            except InputError:
                continue
            assert actual == expected or None in actual, (seed, header, content)
            exact_count += actual == expected
    assert exact_count > 0.75 * len(seeds)  # raising for every table would also pass the above


@given(st.text(st.sampled_from('ab ,;"\n{}[]:1\t'), max_size=40), st.sampled_from(["csv", "json"]))
def test_open_rows_gives_rows_or_a_cause_for_any_content(tmp_path_factory, content, suffix):
    path = tmp_path_factory.getbasetemp() / f"random.{suffix}"
    path.write_text(content)
    try:
        with open_rows(path) as rows:
            assert all(row.text.strip() or row.error for row in rows)
    except InputError as error:
        assert str(error).startswith(str(path)) and "cannot be read" not in str(error)


def test_read_labelled_selects_or_asks_for_the_label_column(tmp_path, monkeypatch):
    path = tmp_path / "a.csv"
    path.write_text(format_table(), "utf-8")
    assert read_labelled(path) == (TEXTS, COLUMNS["sentiment"])
    path.write_text("review,stars,genre\nGood,5,comedy\nBad,1,none\n")
    with pytest.raises(ValueError, match=r"'stars', 'genre'.*`label_column`"):
        read_labelled(path)
    assert read_labelled(path, label_column="Stars") == (["Good", "Bad"], ["5", "1"])
    assert read_labelled(path, label_column=3)[1] == ["comedy", "none"]
    monkeypatch.setattr(reading, "MAX_LABELLED_CHARACTERS", 10)
    with pytest.raises(ValueError, match="over the limit"):
        read_labelled(path, label_column="stars")


@pytest.mark.parametrize("label", ["", "NA", "N/A", "nan", "NULL", "None", "#N/A", "#REF!", "<NA>"])
def test_read_labelled_reports_a_missing_label(tmp_path, label):
    (tmp_path / "a.csv").write_text(f"text,label\nA dull film,neg\nHmm a film,{label}\n")
    with pytest.raises(ValueError, match="line 3: the label is missing"):
        read_labelled(tmp_path / "a.csv")
