"""Measure and tune the description that makes an agent load a skill."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from trigtune.library import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """The library loads on first use, so that a command pays only for what it needs."""
        # `from trigtune import bounded_yaml` asks here first, and must not load the library that it is part of.
        if name == "__all__" or not (name.startswith("_") or find_spec(f"trigtune.{name}")):
            return getattr(import_module("trigtune.library"), name)
        raise AttributeError(f"module 'trigtune' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*import_module("trigtune.library").__all__, "__version__"]
