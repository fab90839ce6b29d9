import sys

from steerlib import extras
from steerlib.extras import format_install_hint


def test_format_install_hint_uses_launcher_in_checkout(tmp_path, monkeypatch):
    (tmp_path / "run").touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path / ".venv"))
    monkeypatch.setenv("UV", "uv")
    assert f"{tmp_path / 'run'} --extra gpt2" in format_install_hint("gpt2", ["torch"])


def test_format_install_hint_targets_running_interpreter(monkeypatch):
    monkeypatch.delenv("UV", raising=False)
    monkeypatch.setattr(sys, "executable", "python3")
    assert format_install_hint("studio", ["voila"]).endswith("python3 -m pip install voila")
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert format_install_hint("studio", ["voila"]).endswith(
        "uv pip install --python python3 voila"
    )
