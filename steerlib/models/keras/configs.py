"""Inspect serialized Keras configurations, and deserialize them without running stored code."""

import inspect
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import keras

from steerlib.serialization.archive import ModelFileError

# Keras 3.16 exports this class under a name that 3.13 does not have.
_CLASS_ALIASES = {"GroupedQueryAttention": "GroupQueryAttention"}
# Arguments that Keras added after 3.13, with defaults other than None and False.
_LATER_DEFAULTS = {"renorm_momentum": 0.99, "oov_method": "floormod"}
_KERAS_PACKAGES = ("keras", "keras_hub")


def iterate_object_configs(config: Any) -> Iterator[dict[str, Any]]:
    """Yield the configuration of every layer, function and initializer, outermost first."""
    if isinstance(config, dict):
        if "class_name" in config:
            yield config
        config = [value for key, value in config.items() if key != "compile_config"]
    if isinstance(config, list | tuple):
        for value in config:
            yield from iterate_object_configs(value)


def collect_custom_objects(owners: Iterable[Any]) -> dict[str, Any]:
    """Return the user's classes and functions that `owners` are or hold, by registered name."""
    custom_objects = {}
    for owner in owners:
        for value in (owner, *getattr(owner, "__dict__", {}).values()):
            code = type(value) if hasattr(value, "get_config") else value
            is_named = callable(code) and hasattr(code, "__name__")
            if is_named and not _is_keras_module(getattr(code, "__module__", None)):
                custom_objects[keras.saving.get_registered_name(code)] = code
    return custom_objects


def make_portable(config: Any) -> None:
    """Remove, in place, the arguments of a later Keras release that cannot affect predictions.

    Those are an initializer's, whose values the saved weights replace, and a layer's defaults.
    """
    namespaces = {"keras.initializers": keras.initializers, "keras.layers": keras.layers}
    for item in iterate_object_configs(config):
        if item["class_name"] in _CLASS_ALIASES and _is_keras_module(item.get("module")):
            alias = _CLASS_ALIASES[item["class_name"]]
            item.update(module="keras.layers", class_name=alias, registered_name=None)
        namespace = namespaces.get(str(item.get("module")))
        cls = getattr(namespace, str(item["class_name"]), None)
        if not isinstance(cls, type) or not isinstance(item.get("config"), dict):
            continue
        constructors = filter(None, (vars(base).get("__init__") for base in cls.__mro__))
        accepted = {name for init in constructors for name in inspect.signature(init).parameters}
        item["config"] = {
            name: value
            for name, value in item["config"].items()
            if name in accepted or (namespace is keras.layers and not _is_default(name, value))
        }


def reject_lambdas(config: Any, source: str) -> None:
    """Raise `ModelFileError` if `config` contains a lambda, which Keras stores as bytecode."""
    if any(item["class_name"] == "__lambda__" for item in iterate_object_configs(config)):
        raise ModelFileError(
            f"{source} contains a Python lambda, and steerlib runs no code from a file; define "
            "the function with def, and pass it in `custom_objects` when loading"
        )


def describe_serialization_defects(layers: Iterable[keras.Layer]) -> list[str]:
    """Return what each custom layer lacks for Keras to rebuild it from its configuration."""
    defects = []
    for layer in layers:
        cls = type(layer)
        if _is_keras_module(cls.__module__) or "from_config" in vars(cls):
            continue
        parameters = inspect.signature(cls).parameters.values()
        named = [p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        try:
            config = layer.get_config()
        except NotImplementedError:
            config = {}
        missing = []
        if omitted := [name for name in named if name not in config]:
            missing.append(f"a get_config that returns {', '.join(omitted)}")
        has_kwargs = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
        if not has_kwargs and not (config and set(config) <= set(named)):
            missing.append("**kwargs in __init__, passed on to super().__init__")
        if missing:
            defects.append(
                f"the layer {layer.name!r} ({cls.__name__}) lacks {' and '.join(missing)}"
            )
    return defects


@contextmanager
def guard_deserialization(
    config: Any, source: str, custom_objects: Mapping[str, Any]
) -> Iterator[None]:
    """Reject code that is stored in `config`, and convert Keras's errors to `ModelFileError`."""
    reject_lambdas(config, source)
    missing = _list_missing_objects(config, custom_objects)  # first: Keras consumes `config`
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except ModelFileError:
        raise
    except Exception as error:  # a custom layer's constructor may raise anything
        if missing:
            entries = ", ".join(f"{name!r}: {name.rpartition('>')[2]}" for name in missing)
            raise ModelFileError(
                f"{source} needs custom code; in Python, open it with "
                f"steerlib.load(path, custom_objects={{{entries}}})"
            ) from None
        cause = str(error).rpartition("Exception encountered:")[2].strip()
        raise ModelFileError(
            f"Keras {keras.__version__} cannot rebuild {source}: {cause:.300}"
        ) from error


def _is_default(name: str, value: Any) -> bool:
    return value is None or value is False or value == _LATER_DEFAULTS.get(name)


def _list_missing_objects(config: Any, custom_objects: Mapping[str, Any]) -> list[str]:
    names = [
        item["config"] if item["class_name"] == "function" else item.get("registered_name")
        for item in iterate_object_configs(config)
        if not _is_keras_module(item.get("module"))
    ]
    return [
        name
        for name in dict.fromkeys(name for name in names if isinstance(name, str))
        if keras.saving.get_registered_object(name, custom_objects) is None
    ]


def _is_keras_module(module: object) -> bool:
    return str(module).partition(".")[0] in _KERAS_PACKAGES
