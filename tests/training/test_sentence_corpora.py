import pytest

from steerlib.training.sentence_corpora import Phrase, read_plot_sentences, read_treebank


def test_read_treebank_restores_the_text_of_every_phrase(tmp_path):
    path = tmp_path / "train.txt"
    path.write_text("(1 (2 (2 It) (2 (2 is) (1 n't))) (3 (2 -LRB-) (4 good\\/fun)))\r\n\r\n")
    phrases = read_treebank(path)
    assert phrases[-1] == Phrase("It isn't ( good/fun", 0.12, is_sentence=True)
    assert Phrase("good/fun", 0.98, is_sentence=False) in phrases and len(phrases) == 9


@pytest.mark.parametrize("line", ["(1 (2 It)", "(2 It))", "(7 It)", "plain text"])
def test_read_treebank_names_an_invalid_line(tmp_path, line):
    (tmp_path / "train.txt").write_text(f"(2 Fine)\n{line}\n")
    with pytest.raises(ValueError, match="line 2"):
        read_treebank(tmp_path / "train.txt")


def test_read_plot_sentences_splits_latin_1_text_at_line_feeds_only(tmp_path):
    (tmp_path / "subj.objective").write_bytes(b"a caf\xe9 \x85 opens . \nit closes . \n")
    assert read_plot_sentences(tmp_path / "subj.objective") == [
        "a café \x85 opens .",
        "it closes .",
    ]
