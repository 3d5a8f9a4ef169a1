"""What a model's id says about it."""

import re

DEFAULT_API_MODEL = "claude-sonnet-5-6"
ALIASES = {
    "sonnet": DEFAULT_API_MODEL,
    "opus": "claude-opus-5-6",
    "haiku": "claude-haiku-5-5",
    "fable": "claude-fable-5-2",
}
_VERSION = re.compile(r"claude-(?:[a-z]+-)?(\d)(?:-(\d)(?!\d))?")


def _version(model: str) -> tuple[int, int] | None:
    match = _VERSION.search(model)
    return (int(match[1]), int(match[2] or 0)) if match else None


def has_long_context(model: str) -> bool:
    """Whether Claude Code sizes the listing for a 1M context. It does so for models that it does not know."""
    version = _version(model)
    return version is None or version >= (4, 7) or model.endswith("[1m]")


def takes_effort(model: str) -> bool:
    version = _version(model)
    return version is not None and version >= (4, 6)
