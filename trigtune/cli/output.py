"""Results go to stdout, and everything else to stderr."""

import codecs
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from trigtune.text import printable

if TYPE_CHECKING:
    from pydantic import BaseModel

Result = TypeVar("Result", bound="BaseModel")


def emit(result: Result, render: Callable[[Result], str], options: Mapping[str, Any]) -> None:
    if options["json"]:
        # Escapes keep the JSON valid on a console that cannot show every character.
        text = result.model_dump_json(indent=2, ensure_ascii=codecs.lookup(sys.stdout.encoding).name != "utf-8")
        print(text, flush=True)
    else:
        print(render(result).rstrip("\n"), flush=True)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)
