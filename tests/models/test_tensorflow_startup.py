import os
import subprocess
import sys


def test_load_and_first_prediction_write_nothing_to_stderr():
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    command = [sys.executable, "-c", "import steerlib; steerlib.explain(steerlib.load(), 'Dull.')"]
    process = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert process.stderr == ""
