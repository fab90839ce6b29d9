import subprocess
import sys
from pathlib import Path

MODEL_PATH = Path(__file__).parents[1] / "serialization" / "format_1" / "convolutional.steer"
FORK_SCRIPT = """
import multiprocessing, sys
from functools import partial
import steerlib

model = steerlib.load(sys.argv[1])
steerlib.steer(model, "Awful.", method="post")

def use_inherited_model(text):
    return steerlib.steer(model, text)

def load_model(text):
    return steerlib.load(sys.argv[1])

with multiprocessing.get_context("fork").Pool(1) as pool:
    for function in (use_inherited_model, load_model, partial(steerlib.steer, model)):
        try:
            pool.apply_async(function, ["Awful."]).get(timeout=60)
        except RuntimeError as error:
            print(error)
"""


def test_forked_pool_raises_an_error_that_names_forkserver():
    command = [sys.executable, "-c", FORK_SCRIPT, MODEL_PATH]
    assert subprocess.check_output(command, text=True, timeout=180).count("forkserver") == 3
