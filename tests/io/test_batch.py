import csv
import json
import re
import subprocess
import sys
from functools import partial
from html.parser import HTMLParser
from pathlib import Path

import pytest

import steerlib
from steerlib.io.rows import MAX_ROW_CHARACTERS, SAMPLE_SIZE

ROOT = Path(__file__).parents[2]
TABLE = "id,text,error,input_error\n1,An awful film,a,b\n2,too,many,cells,here\n3,Dull,,\n"


@pytest.fixture
def run_file(model, tmp_path):
    def run_file(content, output, work=None, name="in.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        work = work or partial(steerlib.steer, model, target="positive")
        with steerlib.open_rows(tmp_path / name) as rows:
            return steerlib.run_batch(work, rows, tmp_path / output, **options)

    return run_file


def read_records(path):
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            return list(map(json.loads, file))
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv", "new/out.tsv"])
def test_run_batch_keeps_row_order_and_every_column(model, run_file, tmp_path, output):
    summary = run_file(TABLE, output, chunk=2)
    first, bad, last = read_records(tmp_path / output)
    assert (summary.row_count, summary.error_count) == (3, 1)
    assert [row["id"] for row in (first, bad, last)] == ["1", "2", "3"]
    assert first["text"] == steerlib.steer(model, "An awful film", "positive").text
    kept = [first[name] for name in ("input_text", "input_error_2", "input_error")]
    assert kept == ["An awful film", "a", "b"]
    assert bad["error"].startswith("line 3: ") and "too,many,cells,here" in bad["error"]
    assert not last.get("error")


def test_run_batch_writes_late_json_keys_to_csv(model, run_file, tmp_path):
    content = '{"text": "Good"}\n' * SAMPLE_SIZE + '{"text": "Bad", "late": 1}\n'
    run_file(content, "out.csv", partial(steerlib.explain, model), "in.jsonl")
    assert json.loads(read_records(tmp_path / "out.csv")[-1]["other"]) == {"late": 1}


def test_run_batch_escapes_formulas_in_csv(run_file, tmp_path):
    run_file("review,=name,change\n=1+1,@SUM(A1),-5\n -2+3,+x,+1.5\n", "out.csv")
    first, second = read_records(tmp_path / "out.csv")
    assert (first["review"], first["'=name"], first["change"]) == ("'=1+1", "'@SUM(A1)", "-5")
    assert (first["original"], second["review"], second["'=name"]) == ("'=1+1", "' -2+3", "'+x")


def test_run_batch_round_trips_any_character_in_json_lines(run_file, tmp_path):
    text = "é \ud83d \u2028 \x9b \x1b[2J bad"
    run_file(json.dumps({"review": text}), "out.jsonl", name="in.jsonl")
    (line,) = (tmp_path / "out.jsonl").read_text("utf-8").splitlines()
    assert line.isprintable() and json.loads(line)["original"] == text


@pytest.mark.parametrize("function", ["explain", "steer"])
def test_run_batch_escapes_markup_in_html(model, run_file, tmp_path, function):
    content = "review,<img>\n<script>bad</script>,<iframe>\n<script>,b,c\n"
    run_file(content, "out.html", partial(getattr(steerlib, function), model))
    tags, words, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.handle_data = words.append
    parser.feed((tmp_path / "out.html").read_text("utf-8"))
    assert tags.count("section") == 2 and not {"script", "img", "iframe"} & set(tags)
    assert "<img>: <iframe>" in "".join(words)


def test_run_batch_isolates_row_errors(model, run_file, tmp_path):
    def work(texts):
        if "Odd" in texts:
            raise ValueError("too odd")
        return steerlib.explain(model, texts)

    run_file("review\nGood\nOdd\nBad\n", "out.jsonl", work)
    errors = [row.get("error") for row in read_records(tmp_path / "out.jsonl")]
    assert errors == [None, "line 3: too odd", None]


@pytest.mark.parametrize("link", [None, Path.symlink_to, Path.hardlink_to])
def test_run_batch_never_overwrites_the_input(run_file, tmp_path, link):
    (tmp_path / "in.csv").touch()
    if link:
        link(tmp_path / "link.csv", tmp_path / "in.csv")
    with pytest.raises(ValueError, match="the output is the input"):
        run_file(TABLE, "link.csv" if link else "in.csv")
    assert (tmp_path / "in.csv").read_text() == TABLE


@pytest.mark.parametrize("output", ["out.csv", "out.tsv"])
def test_run_batch_output_reads_back_with_the_same_texts(model, run_file, tmp_path, output):
    texts = ["- awful film", "@someone this is dull", "'=1+1", "'Tis good", "-5", "'-5", "\tBad"]
    explain = partial(steerlib.explain, model)
    run_file(json.dumps([{"review": text} for text in texts]), output, explain, "in.json")
    for column in ("review", "text"):
        with steerlib.open_rows(tmp_path / output, column=column) as rows:
            assert [row.text for row in rows] == texts


def test_run_batch_writes_strict_json(run_file, tmp_path):
    content = '{"text":"a dull film","x":NaN,"id":12345678901234567890.10,"big":1e400,"y":0.1}\n'
    run_file(content + '{"text":NaN}\n', "out.jsonl", name="in.jsonl")
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    first, second = (json.loads(line, parse_constant=pytest.fail) for line in lines)
    expected = [None, "12345678901234567890.10", "1E+400", 0.1]
    assert [first[key] for key in ("x", "id", "big", "y")] == expected
    assert "text is missing" in second["error"]


def test_run_batch_passes_whole_chunks_to_work(model, run_file):
    sizes = []

    def work(texts):
        sizes.append(len(texts))
        return steerlib.explain(model, texts)

    run_file("review\n" + "Good\n" * 70, "out.jsonl", work)
    assert sizes == [32, 32, 6]


@pytest.mark.parametrize(
    ("content", "target", "cause"),
    [
        (TABLE, "nope", "nope"),
        ("id,review\n1,A dull café film\n2,Good\n".encode("cp1252"), None, "`encoding`"),
        ("id,review\n", None, "no row has a result"),
        ("id,review\n1,\n2,a,b\n", None, "no row has a result.*line 2"),
    ],
    ids=["target", "encoding", "header only", "errors only"],
)
def test_run_batch_keeps_earlier_output_on_failure(
    model, run_file, tmp_path, content, target, cause
):
    (tmp_path / "out.jsonl").write_text("earlier")
    with pytest.raises(ValueError, match=cause):
        run_file(content, "out.jsonl", partial(steerlib.explain, model, target=target))
    assert (tmp_path / "out.jsonl").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.jsonl"]


def test_run_batch_rejects_consumed_rows(model, tmp_path):
    (tmp_path / "in.csv").write_text(TABLE)
    output, work = tmp_path / "out.csv", partial(steerlib.explain, model)
    with steerlib.open_rows(tmp_path / "in.csv") as rows:
        steerlib.run_batch(work, rows, output)
        expected = output.read_bytes()
        with pytest.raises(ValueError, match="already consumed"):
            steerlib.run_batch(work, rows, output)
    assert output.read_bytes() == expected


def test_run_batch_keeps_the_rows_before_malformed_input(run_file, tmp_path):
    with pytest.raises(ValueError, match="line 2 is over the limit"):
        run_file("Bad\n" + "a" * (MAX_ROW_CHARACTERS + 1), "out.jsonl", name="in.txt")
    assert json.loads((tmp_path / "out.jsonl.partial").read_text())["original"] == "Bad"


INTERRUPTED_TABLE = 'id,review\n1,"Good,\nI think"\n2,\n3,Bad\n4,Stop\n5,Dull\n'


def make_work(model, calls, stop=None, target="positive"):
    def work(texts):
        if stop in texts:
            raise KeyboardInterrupt
        calls.extend(texts)
        return steerlib.explain(model, texts, target)

    return work


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "html"])
def test_run_batch_resumes_to_the_output_of_an_uninterrupted_run(model, run_file, tmp_path, suffix):
    run = partial(run_file, INTERRUPTED_TABLE, chunk=1)
    output, calls = tmp_path / f"out.{suffix}", []
    output.write_text("earlier")
    with pytest.raises(KeyboardInterrupt) as interruption:
        run(output, make_work(model, [], stop="Stop"))
    assert f"(3) are in {output}.partial" in interruption.value.__notes__[0]
    assert output.read_text() == "earlier"
    with Path(f"{output}.partial").open("a") as file:
        file.write("half of a row, as a killed process leaves it")

    summary = run(output, make_work(model, calls), resume=True)
    assert calls == ["Good,\nI think", "Stop", "Dull"]  # the first text verifies the model
    assert summary == run(f"expected.{suffix}", make_work(model, []))
    assert output.read_bytes() == (tmp_path / f"expected.{suffix}").read_bytes()
    assert not list(tmp_path.glob("*partial*"))


@pytest.mark.parametrize(
    ("content", "target", "resume", "cause"),
    [
        (INTERRUPTED_TABLE, "positive", False, "`resume=True`"),
        (INTERRUPTED_TABLE, "negative", True, "settings differ"),
        (INTERRUPTED_TABLE.replace("Bad", "Sad"), "positive", True, "rows have changed"),
    ],
    ids=["no resume", "target", "input"],
)
def test_run_batch_protects_unfinished_runs(
    model, run_file, tmp_path, content, target, resume, cause
):
    with pytest.raises(KeyboardInterrupt):
        run_file(INTERRUPTED_TABLE, "out.csv", make_work(model, [], stop="Stop"), chunk=1)
    expected = (tmp_path / "out.csv.partial").read_bytes()
    with pytest.raises((FileExistsError, ValueError), match=cause):
        run_file(content, "out.csv", make_work(model, [], target=target), resume=resume)
    assert (tmp_path / "out.csv.partial").read_bytes() == expected


def test_run_batch_with_the_documented_dask_recipe_matches_one_process(model, tmp_path):
    page = (ROOT / "docs/command-line.md").read_text("utf-8")
    (recipe,) = [code for code in re.findall(r"```python\n(.*?)```", page, re.S) if "dask" in code]
    (tmp_path / "recipe.py").write_text(recipe, "utf-8")
    (tmp_path / "data").mkdir()
    sample = (ROOT / "data/sample_reviews.csv").read_bytes()
    (tmp_path / "data/sample_reviews.csv").write_bytes(sample)
    subprocess.run([sys.executable, "recipe.py"], cwd=tmp_path, check=True, timeout=600)
    rows = read_records(tmp_path / "edited.jsonl")
    reviews = [row["review"] for row in read_records(ROOT / "data/sample_reviews.csv")]
    expected = steerlib.steer(model, reviews, "positive")
    assert [row["text"] for row in rows] == [result.text for result in expected]
