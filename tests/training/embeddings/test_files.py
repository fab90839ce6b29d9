import gzip
import io
import zipfile

import numpy as np
import pytest

from steerlib.training.embeddings.files import read_embeddings

WORDS = ["the", ". . .", "Apple", "New_York", "café", "7", "apple", "at name@x", "Paris"]
VECTORS = np.random.default_rng(0).normal(size=(len(WORDS), 5)).astype("<f4")
ENTRIES = list(zip(WORDS, VECTORS, strict=True))
GLOVE = "".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in ENTRIES).encode()
HEADER = b"%d %d\n" % VECTORS.shape


def encode_binary(terminator):
    entries = (w.replace(" ", "_").encode() + b" " + v.tobytes() + terminator for w, v in ENTRIES)
    return HEADER + b"".join(entries)


def encode_zip(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


FILES = {
    "glove.zip": encode_zip({"glove.txt": GLOVE, "__MACOSX/._glove.txt": b"", "README": b""}),
    "word2vec.zip": encode_zip({"model.bin": encode_binary(b"\n")}),
    "glove.txt": GLOVE,
    "windows.txt": b"\xef\xbb\xbf" + GLOVE.replace(b"\n", b"\r\n") + b"\r\n",
    "word2vec.vec": HEADER + GLOVE.replace(b"\n", b" \n"),
    "word2vec.bin": encode_binary(b"\n"),
    "gensim.bin": encode_binary(b""),
    "word2vec.bin.gz": gzip.compress(encode_binary(b"\n")),
}


@pytest.mark.parametrize("name", FILES)
def test_read_embeddings_gives_the_same_single_words_for_every_format(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    words, vectors = read_embeddings(tmp_path / name, 100)
    assert words == ["the", "apple", "café", "7", "paris"]
    np.testing.assert_array_equal(vectors, VECTORS[[0, 6, 4, 5, 8]])


def test_read_embeddings_lists_the_members_of_an_ambiguous_zip(tmp_path):
    (tmp_path / "glove.zip").write_bytes(encode_zip({"50d.txt": GLOVE, "100d.txt": GLOVE}))
    with pytest.raises(ValueError, match=r"extract one: \['50d.txt', '100d.txt'\]"):
        read_embeddings(tmp_path / "glove.zip", 100)


def test_read_embeddings_keeps_only_required_words_past_the_limit(tmp_path):
    (tmp_path / "glove.txt").write_bytes(GLOVE)
    assert read_embeddings(tmp_path / "glove.txt", 1, {"paris"})[0] == ["the", "paris"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("empty.txt", b""),
        ("prose.txt", b"These are not vectors\n"),
        ("short.txt", GLOVE + b"pear 1 2\n"),
        ("one-short.txt", GLOVE + b"pear 1 2 3 4\n"),
        ("nan.txt", b"a nan 1\n"),
        ("short.bin", encode_binary(b"\n")[:-9]),
        ("short.bin.gz", FILES["word2vec.bin.gz"][:-20]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_read_embeddings_names_a_damaged_file(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name} is not a valid GloVe or word2vec file"):
        read_embeddings(tmp_path / name, 100)
