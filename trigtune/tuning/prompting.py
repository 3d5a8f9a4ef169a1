"""Fills in the prompts. Users' text goes in quoted or fenced, so that it cannot pass for an instruction."""

import json
import re
from collections.abc import Sequence
from importlib import resources

from jinja2 import Environment, StrictUndefined

from trigtune.similarity import Index
from trigtune.skills.listing import Entry
from trigtune.text import fenced

BODY_SHOWN = 24_000
RIVALS_SHOWN = 4


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def render_prompt(name: str, /, **values: object) -> str:
    environment = Environment(trim_blocks=True, undefined=StrictUndefined)
    environment.filters |= {"quoted": quoted, "fenced": fenced}
    template = (resources.files("trigtune.tuning") / "prompts" / f"{name}.md").read_text(encoding="utf-8")
    return environment.from_string(template).render(values)


def start_of(body: str) -> str:
    """The start of a long body, and the headings of the rest."""
    body = body.strip()
    if len(body) <= BODY_SHOWN:
        return body
    headings = "\n".join(re.findall(r"(?m)^#{1,3} .*", body[BODY_SHOWN:]))
    return f"{body[:BODY_SHOWN]}\n\n[The rest is left out. Its headings:]\n{headings[: BODY_SHOWN // 6]}"


def nearest_rivals(own: Entry, rivals: Sequence[Entry]) -> list[Entry]:
    ranked = Index([f"{rival.name} {rival.text}" for rival in rivals]).nearest(f"{own.name} {own.text}")
    return [rivals[index] for index in ranked[:RIVALS_SHOWN]]
