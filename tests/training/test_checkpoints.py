import numpy as np

from steerlib.training.checkpoints import Checkpoints, remove_checkpoints


def run_stages(directory, stage_inputs):
    """Return the indices of the stages that were computed rather than loaded."""
    checkpoints, computed = Checkpoints(directory), []
    for index, inputs in enumerate(stage_inputs):
        assert checkpoints.run_stage(inputs, lambda i=index: computed.append(i) or i) == index
    return computed


def test_run_stage_recomputes_from_the_first_changed_stage(tmp_path):
    labels = np.zeros(5000)
    assert run_stages(tmp_path, ["a", labels]) == [0, 1]
    assert run_stages(tmp_path, ["a", labels, "c"]) == [2]
    labels[2500] = 1
    assert run_stages(tmp_path, ["a", labels, "c"]) == [1, 2]


def test_run_stage_stores_nothing_without_a_directory():
    assert run_stages(None, ["a"]) == run_stages(None, ["a"]) == [0]


def test_remove_checkpoints_keeps_other_files(tmp_path):
    run_stages(tmp_path, ["a"])
    (tmp_path / "notes.txt").touch()
    remove_checkpoints(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
