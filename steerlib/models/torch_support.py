"""Import modules that need the optional torch and transformers packages."""

import sys
from importlib import import_module
from importlib.metadata import version
from types import ModuleType

from steerlib.extras import format_install_hint

EXTRA_PACKAGES = {
    "torch": ["torch", "transformers"],
    "editor": ["torch", "transformers", "ctranslate2"],
}


def import_torch_module(name: str, feature: str, extra: str = "torch") -> ModuleType:
    """Import module `name`, or raise an `ImportError` that says what `feature` needs."""
    if version("tensorflow").startswith(("2.20.", "2.21.")):
        # Loading Triton after these TensorFlow versions aborts the process, and transformers
        # loads it if it is installed. Nothing here uses it, so it is marked as missing.
        sys.modules.setdefault("triton", None)  # type: ignore[arg-type]
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        hint = format_install_hint(extra, EXTRA_PACKAGES[extra])
        raise ImportError(f"{feature} needs {error.name}; {hint}") from error
