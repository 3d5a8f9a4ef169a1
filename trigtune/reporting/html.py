"""A result as one page that needs nothing else: no network, no fonts, and script only for the copy buttons."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from trigtune.reporting import figures, grids, sentences, tables
from trigtune.reporting.diff import diff
from trigtune.reporting.outline import FATES, candidate_scores, outline
from trigtune.reporting.results import RunResult
from trigtune.reporting.verdict import is_rewritten
from trigtune.text import count, printable


def render(result: RunResult) -> str:
    template = _environment().get_template(f"{result.command}.html")
    return printable(template.render(result=result, report=outline(result)))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    script = _asset("copy.js")
    environment.filters |= {"percent": figures.percent, "counted": count}
    environment.globals |= {
        "style": _asset("report.css"),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "figures": figures,
        "grids": grids,
        "sentences": sentences,
        "tables": tables,
        "diff": diff,
        "is_rewritten": is_rewritten,
        "fates": FATES,
        "candidate_scores": candidate_scores,
    }
    return environment


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))
