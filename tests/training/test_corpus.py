import hashlib
import shutil
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from steerlib.training import downloads
from steerlib.training.corpus import read_corpus
from steerlib.training.downloads import IMDB_ARCHIVE


@pytest.fixture
def server(tiny_corpus_folder, tmp_path, monkeypatch):
    """The tiny corpus on a loopback server, instead of the real URLs."""
    served = shutil.copytree(tiny_corpus_folder, tmp_path / "served")
    http = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
    for name in [name for name in downloads.SOURCES if (served / name).exists()]:
        checksum = hashlib.sha256((served / name).read_bytes()).hexdigest()
        url = f"http://127.0.0.1:{http.server_port}/{name}"
        monkeypatch.setitem(downloads.SOURCES, name, (url, checksum))
    monkeypatch.setenv("STEERLIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("STEERLIB_DATA", raising=False)
    yield served
    http.shutdown()
    http.server_close()


def test_read_corpus_downloads_each_file_once(server, tiny_corpus_folder):
    assert read_corpus() == read_corpus(tiny_corpus_folder)
    shutil.rmtree(server)
    assert read_corpus() == read_corpus(tiny_corpus_folder)


@pytest.mark.parametrize(
    "damage", [lambda file: file.write_bytes(b"truncated"), lambda file: file.unlink()]
)
def test_read_corpus_caches_nothing_after_a_failed_download(server, tmp_path, damage):
    damage(server / IMDB_ARCHIVE)
    with pytest.raises(OSError, match=r"Could not download .*`data`"):
        read_corpus()
    assert not list((tmp_path / "cache").iterdir())


def test_read_corpus_reads_the_archive_and_its_extracted_directory_alike(
    tiny_corpus_folder, tmp_path
):
    directory = shutil.copytree(tiny_corpus_folder, tmp_path / "copy")
    with tarfile.open(directory / IMDB_ARCHIVE) as archive:
        archive.extractall(directory, filter="data")
    assert read_corpus(directory / "aclImdb") == read_corpus(directory / IMDB_ARCHIVE)


def test_read_corpus_excludes_evaluation_texts_from_training(tiny_corpus_folder):
    corpus = read_corpus(tiny_corpus_folder)
    trained = {review.text for review in corpus.train} | set(corpus.unlabelled)
    trained |= {pair.original for pair in corpus.pairs}
    held_out = {review.text for review in corpus.validation} | {
        pair.original for pair in corpus.dev_pairs
    }
    assert not trained & held_out
    assert (len(corpus.dev_pairs), len(corpus.tuning_pairs), len(corpus.test)) == (4, 1, 60)


def test_read_corpus_rejects_a_truncated_archive_and_an_unrelated_directory(
    tiny_corpus_folder, tmp_path
):
    with pytest.raises(ValueError, match="not the IMDB corpus"):
        read_corpus(tmp_path)
    (tmp_path / IMDB_ARCHIVE).write_bytes((tiny_corpus_folder / IMDB_ARCHIVE).read_bytes()[:2000])
    with pytest.raises(ValueError, match="truncated"):
        read_corpus(tmp_path)
