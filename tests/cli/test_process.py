"""Behavior that needs a subprocess: imports, logging, signals and closed pipes."""

import json
import os
import signal
import subprocess
import sys

import pytest

STEERLIB = [sys.executable, "-m", "steerlib"]
# TensorFlow sets this variable as it is imported, and a user's shell would not have it.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "TF_CPP_MIN_LOG_LEVEL"}
PIPES = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=ENVIRONMENT)


@pytest.mark.parametrize("argv", ["--help", "steer --help", "explain x --method nope"])
def test_main_defers_slow_imports_for_help_and_usage_errors(argv):
    process = subprocess.run(
        [sys.executable, "-X", "importtime", *STEERLIB[1:], *argv.split()], **PIPES
    )
    imported = {line.split("|")[-1].strip() for line in process.stderr.splitlines()}
    assert "argparse" in imported and not imported & {"numpy", "tensorflow", "keras"}


def test_start_tensorflow_prints_its_log_on_failure(tmp_path):
    broken = "import os\nos.write(2, b'the real cause\\n')\nraise ImportError('no runtime')"
    (tmp_path / "tensorflow.py").write_text(broken)
    process = subprocess.run([*STEERLIB, "explain", "Good"], cwd=tmp_path, **PIPES)
    assert (process.returncode, process.stderr) == (
        1,
        "the real cause\nsteerlib: error: no runtime\n",
    )


def test_main_rejects_a_redirection_to_the_input(tmp_path):
    path = tmp_path / "in"
    path.write_text("Good\n")
    with path.open() as file:
        argv = [*STEERLIB, "explain", "--input", "-", "--output", path]
        assert subprocess.run(argv, stdin=file, **PIPES).returncode == 1
    with path.open("a") as file:
        argv = [*STEERLIB, "explain", "--input", path]
        assert subprocess.run(argv, **PIPES | {"stdout": file}).returncode == 1
    assert path.read_text() == "Good\n"


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize(("status", "message"), [(130, "steerlib: interrupted\n"), (141, "")])
def test_main_exits_without_a_traceback_on_a_signal(status, message):
    with subprocess.Popen(
        [*STEERLIB, "steer", "--input", "-"],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as a shell leaves it
        **PIPES,
    ) as process:
        print("An awful film", file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["original"] == "An awful film"
        if status == 130:
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
            print("A dull film", file=process.stdin, flush=True)
        assert (process.stderr.read(), process.wait()) == (message, status)
