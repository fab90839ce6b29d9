import io
import json
import sys

import keras
import pytest

import steerlib
from steerlib.attribution.registry import METHODS
from steerlib.cli import main
from steerlib.editing.registry import EDITORS
from tests.tiny_corpus import review, write_tiny_corpus

REVIEW = "This is a ridiculous movie and you should never see it"


@pytest.fixture
def run_command(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STEERLIB_DATA", raising=False)

    def run_command(*argv, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        try:
            status = main(list(map(str, argv)))
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run_command


@pytest.mark.parametrize(("name", "table"), [("explain", METHODS), ("steer", EDITORS)])
def test_help_lists_the_methods_of_the_library(run_command, name, table):
    assert ",".join(table) in run_command(name, "--help")[1]


def test_explain_prints_the_result_of_the_library(model, run_command):
    status, out, err = run_command(
        "explain", REVIEW, "--json", "--target=negative", "--method=norm"
    )
    assert (status, err) == (0, "")
    assert json.loads(out) == steerlib.explain(model, REVIEW, "negative", method="norm").to_dict()


@pytest.mark.parametrize(
    ("options", "controls"),
    [
        ("", {}),
        ("--method post --budget 1", {"method": "post", "budget": 1}),
        ("--confidence 0.5 --fluency 0", {"confidence": 0.5, "fluency": 0}),
        (
            "--smallest --keep ridiculous --keep-span 37 42",
            {"smallest": True, "keep": ["ridiculous", (37, 42)]},
        ),
    ],
)
def test_steer_forwards_its_controls(model, run_command, options, controls):
    _, out, _ = run_command("steer", REVIEW, "--target", "positive", "--json", *options.split())
    assert json.loads(out) == steerlib.steer(model, REVIEW, "positive", **controls).to_dict()


def test_steer_prints_one_alternative_per_line(model, run_command):
    _, out, _ = run_command("steer", REVIEW, "--alternatives", 2, "--json")
    expected = steerlib.alternatives(model, REVIEW, count=2)
    assert [json.loads(line)["text"] for line in out.splitlines()] == [n.text for n in expected]


def test_main_writes_no_escape_codes_to_a_pipe(model, run_command):
    _, out, _ = run_command("steer", REVIEW)
    assert out.splitlines()[0] == steerlib.steer(model, REVIEW).text
    assert "\x1b" not in run_command("explain", "An \x1b[2J awful film")[1]
    assert "\x1b" in run_command("explain", REVIEW, "--colour", "always")[1]


def test_main_reads_standard_input_as_one_text_or_as_rows(run_command):
    piped = "\ufeffGood café\nBad\n".encode()
    assert json.loads(run_command("explain", "--json", stdin=piped)[1])["text"] == "Good café\nBad"
    assert json.loads(run_command("explain", "", "--json", stdin=piped)[1])["text"] == ""
    out = run_command("explain", "--input", "-", stdin=piped)[1]
    assert [json.loads(line)["text"] for line in out.splitlines()] == ["Good café", "Bad"]


def test_batch_reports_the_column_title_counts_and_errors(run_command, tmp_path):
    (tmp_path / "in.csv").write_text("My export\nid,review\n1,Awful\n\n2,a,b\n3,Dull\n")
    status, out, err = run_command("steer", "--input", "in.csv", "--output", "out.jsonl")
    assert (status, out) == (3, "")
    assert "title 'My export'" in err and "line 5: more cells" in err
    assert "3 rows read from 'review', 1 with errors; 2 skipped" in err
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 3


def test_batch_applies_keep_span_and_keep_to_each_row(run_command):
    argv = "steer --input - --target positive --keep-span 0 5 --keep plot".split()
    status, out, _ = run_command(*argv, stdin=b"Awful film, awful plot\nBad\nDull, and terrible\n")
    results = list(map(json.loads, out.splitlines()))
    assert status == 0 and [row["text"][:5] for row in results] == ["Awful", "Bad", "Dull,"]
    assert results[0]["edits"] and results[0]["text"].endswith("plot")


def test_batch_resumes_after_an_interruption(run_command, tmp_path, monkeypatch):
    (tmp_path / "in.txt").write_text("Good\n" * 300 + "Stop\n")
    (tmp_path / "out.jsonl").write_text("earlier")
    argv, original = "explain --input in.txt --output out.jsonl".split(), steerlib.explain

    def explain(model, texts, **options):
        if "Stop" in texts:
            raise KeyboardInterrupt
        return original(model, texts, **options)

    with monkeypatch.context() as patch:
        patch.setattr(steerlib, "explain", explain)
        status, _, err = run_command(*argv)
    assert status == 130 and "(256) are in" in err and "out.jsonl.partial; --resume" in err
    assert (tmp_path / "out.jsonl").read_text() == "earlier"
    assert "--resume" in run_command(*argv)[2]
    assert "cannot resume" in run_command(*argv, "--resume", "--method", "norm")[2]
    assert run_command(*argv, "--resume")[0] == 0
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 301


@pytest.mark.parametrize(
    ("argv", "status", "cause"),
    [
        ("", 2, "COMMAND"),
        ("steer x --confidence 90", 2, "--confidence"),
        ("steer x --budget many", 2, "--budget"),
        ("steer x --budget -1", 2, "--budget"),
        ("steer x --method nope", 2, "post"),
        ("steer x --resume", 2, "--resume needs --input"),
        ("explain --input in.csv --resume", 1, "--resume requires --output"),
        ("explain --input in.csv --input-format lines --column 1", 1, "--input-format"),
        ("explain --input - --input-format csv", 1, "--encoding"),
        ("steer x --input in.csv", 2, "not both"),
        ("steer x --output out.csv", 2, "needs --input"),
        ("steer --input in.csv --output out.csv --json", 2, "contradicts"),
        ("explain x --encoding rot13", 2, "no encoding"),
        ("train", 2, "--output"),
        ("explain", 1, "--encoding"),
        ("steer x --target happy", 1, "negative, positive"),
        ("explain x --model missing.steer", 1, "missing.steer"),
        ("explain x --model in.csv", 1, "in.csv"),
        ("explain --input missing.csv", 1, "missing.csv: No such file"),
        ("explain --input in.csv --output out.xlsx", 1, "--output-format"),
        ("explain --input in.csv --output ./in.csv", 1, "the output is the input"),
        ("train --data in.csv --output in.csv", 1, "is an input"),
        ("train --data in.csv --output .", 1, "directory"),
        ("train --data in.csv --output in.csv/model.steer", 1, "cannot write"),
        ("train --data in.csv --output m.steer", 1, "two or more classes"),
        ("train --data . --output m.steer", 1, "not the IMDB corpus"),
        ("train --data . --output m.steer --vectors none", 1, "--vectors"),
    ],
)
def test_main_names_the_cause_of_an_error_in_one_line(run_command, tmp_path, argv, status, cause):
    (tmp_path / "in.csv").write_text("review,label\nGood,yes\n")
    result, out, err = run_command(*argv.split(), stdin=b"caf\xe9")
    assert (result, out) == (status, "")
    assert cause in err.splitlines()[-1]
    assert all(line.startswith("steerlib") for line in err.splitlines())
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_train_saves_and_reports_a_model_from_a_file(run_command, tmp_path):
    spellings = {"pos": ["Liked", "liked ", "Liked"], "neg": ["Disliked", "DISLIKED", "Disliked"]}
    rows = [f"{review(k, f'{k}{n}')};{spellings[k][n % 3]}\n" for k in spellings for n in range(30)]
    (tmp_path / "in.csv").write_text("Review;Verdict\n" + "".join(rows))
    status, out, _ = run_command(
        "train", "--data", "in.csv", "--vectors", "none", "--output", "m.steer"
    )
    assert status == 0 and str(steerlib.load("m.steer").report) in out
    _, out, _ = run_command("explain", "The plot is awful.", "--model", "m.steer", "--json")
    assert json.loads(out)["label"] == "Disliked"


def test_explain_loads_a_keras_file_with_labels(run_command):
    layers = keras.layers
    network = keras.Sequential(
        [
            keras.Input((), dtype="string"),
            layers.TextVectorization(vocabulary=["free", "prize", "lunch"]),
            layers.Embedding(5, 4, mask_zero=True),
            layers.GlobalAveragePooling1D(),
            layers.Dense(1, activation="sigmoid"),
        ]
    )
    network.save("m.keras")
    _, out, _ = run_command(
        "explain", "Free prize", "--model=m.keras", "--labels=ham,spam", "--json"
    )
    explanation = json.loads(out)
    expected = float(network(keras.ops.convert_to_tensor(["Free prize"], "string"))[0, 0])
    assert (explanation["target"], explanation["probability"]) == (
        "spam",
        pytest.approx(expected, abs=1e-5),
    )


def test_train_and_evaluate_read_the_corpus_from_the_environment(
    run_command, tmp_path, monkeypatch
):
    monkeypatch.setenv("STEERLIB_DATA", str(write_tiny_corpus(tmp_path / "corpus")))
    status, out, _ = run_command("train", "--output", "m.steer", "--json")
    trained = json.loads(out)
    assert status == 0 and min(trained["validation_accuracy"], trained["test_accuracy"]) > 0.8
    _, out, _ = run_command("evaluate", "--model", "m.steer", "--json")
    assert json.loads(out)["model"]["review accuracy"] == trained["test_accuracy"]
