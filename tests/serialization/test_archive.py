import errno
import os
import pickle
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import steerlib
from steerlib.editing.resources.language import get_language_resources
from steerlib.serialization.archive import read_archive, write_archive
from steerlib.serialization.migrations import FORMAT_VERSION

MODEL_PATH = Path(__file__).parent / "format_1" / "with_editor_resources.steer"
TEXTS = ["The plot is awful.", "I loved this film.", "It is not bad."]
RECORDED_PROBABILITIES = [0.00258, 0.65347, 0.97756]


@pytest.fixture(scope="module")
def small_model():
    return steerlib.load(MODEL_PATH)


def test_save_and_pickle_preserve_the_model_and_its_attachments(small_model, tmp_path):
    small_model.save(path := tmp_path / "new" / "model.steer")
    for copy in (small_model, steerlib.load(path), pickle.loads(pickle.dumps(small_model))):
        assert copy.labels == ("negative", "positive")
        assert copy.probability(TEXTS, "positive") == pytest.approx(
            RECORDED_PROBABILITIES, abs=1e-4
        )
        assert np.array_equal(copy.probabilities(TEXTS), small_model.probabilities(TEXTS))
        assert steerlib.steer(copy, TEXTS) == steerlib.steer(small_model, TEXTS)
        resources = get_language_resources(copy)
        assert resources.swaps["hated"].keys() == {"loved"}
        assert resources.names == {"paris"}
        assert resources.trigrams.score_windows([["the", "plot", "is"]])[0] > -0.5


def test_save_records_the_pooling_exponents(small_model):
    config = read_archive(small_model.to_bytes(), "model").manifest["config"]
    assert config["settings"]["opinion_exponent"] == 0.6
    assert config["settings"]["topic_exponent"] == 0.75


@pytest.mark.parametrize("fraction", [0, 0.01, 0.5, 0.999])
def test_load_rejects_a_truncated_file(tmp_path, fraction):
    data = MODEL_PATH.read_bytes()
    (tmp_path / "model.steer").write_bytes(data[: int(fraction * len(data))])
    with pytest.raises(steerlib.ModelFileError, match="truncated"):
        steerlib.load(tmp_path / "model.steer")


def test_read_archive_rejects_or_is_unaffected_by_a_corrupt_byte():
    data = MODEL_PATH.read_bytes()
    expected, generator, rejected_count = read_archive(data, "model"), np.random.default_rng(0), 0
    for index in [*generator.integers(len(data), size=60), *range(len(data) - 300, len(data), 3)]:
        corrupt = data[:index] + bytes([data[index] ^ 0x55]) + data[index + 1 :]
        try:
            assert read_archive(corrupt, "model") == expected
        except steerlib.ModelFileError:
            rejected_count += 1
    assert rejected_count > 60


def test_load_rejects_a_corrupt_lzma_member(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "model.steer", "w", zipfile.ZIP_LZMA) as zip_file:
        zip_file.writestr("steerlib.json", str(list(range(1000))))
    data = path.read_bytes()
    path.write_bytes(data[:60] + b"\xff" * 40 + data[100:])
    with pytest.raises(steerlib.ModelFileError, match="corrupt"):
        steerlib.load(path)


def test_load_requests_an_upgrade_for_a_newer_format(tmp_path):
    (tmp_path / "new.steer").write_bytes(write_archive({"format": FORMAT_VERSION + 1}, {}, {}))
    with pytest.raises(steerlib.ModelFileError, match="upgrade steerlib"):
        steerlib.load(tmp_path / "new.steer")


def test_load_does_not_unpickle_members(tmp_path):
    with zipfile.ZipFile(MODEL_PATH) as old, zipfile.ZipFile(tmp_path / "m.steer", "w") as new:
        for name in old.namelist():
            with new.open(name, "w") as member:
                if name == "vectors.npy":
                    np.save(member, np.array([{}]), allow_pickle=True)
                else:
                    member.write(old.read(name))
    with pytest.raises(steerlib.ModelFileError, match="pickle"):
        steerlib.load(tmp_path / "m.steer")


def test_save_keeps_the_existing_file_when_the_disk_is_full(small_model, tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (path := tmp_path / "model.steer").write_bytes(b"existing")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match="which is unchanged: No space left"):
        small_model.save(path)
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"existing")]


def test_open_atomic_keeps_the_existing_file_when_the_process_is_killed(tmp_path):
    (path := tmp_path / "model.steer").write_bytes(b"existing")
    code = """
import os, sys
from steerlib.atomic import open_atomic
with open_atomic(sys.argv[1]) as file:
    file.write(b"partial")
    file.flush()
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == -signal.SIGKILL
    assert path.read_bytes() == b"existing"
