"""Frontmatter as Claude Code reads it.

It parses the YAML; on failure it quotes the risky one-line values and tries again; on a second failure it drops
every field.
"""

import json
import re
from dataclasses import dataclass, field

import yaml

from trigtune import bounded_yaml

_OPENING = re.compile(r"\ufeff?---\s*\n")
_ONE_LINE_FIELD = re.compile(r"^([A-Za-z_-]+:[ \t]+)([^\r\n]+)", re.MULTILINE)
_RISKY = re.compile(r"[{}\[\]*&#!|>%@`]|: ")
_INDENTING_TABS = re.compile(r"^\t+", re.MULTILINE)
# libyaml rejects these or takes them for line breaks, where Claude Code's parser reads on.
_REJECTED = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_TAB_ONLY_LINE = re.compile(r"^[ ]*\t[ \t]*(?=\r?$)", re.MULTILINE)
_SURROGATE_ESCAPES = re.compile(r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}")
_NUMBER = re.compile(r"[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d{1,2})?", re.ASCII)
_LINE_BREAK = re.compile(r"\r\n|\r|\n")

Value = str | list[str] | None


@dataclass(frozen=True)
class Field:
    value: Value
    """Text for a scalar, the scalar items of a list, and None for null or a mapping."""
    line: int
    start: int
    """Offset just past the key's colon. From here to `end` is the value as written."""
    end: int
    plain: bool


@dataclass(frozen=True)
class Frontmatter:
    fields: dict[str, Field] = field(default_factory=dict)
    start: int = 0
    end: int = 0
    body_start: int = 0
    strict_error: str | None = None
    """Why strict YAML rejects it."""
    error_line: int = 1
    dropped: bool = False

    @property
    def present(self) -> bool:
        return self.body_start > 0

    def text(self, key: str) -> str:
        found = self.fields.get(key)
        return found.value if found and isinstance(found.value, str) else ""


def parse(content: str) -> Frontmatter:
    opening = _OPENING.match(content)
    end = content.find("---", opening.end()) if opening else -1
    if not opening or end < 0:
        return Frontmatter()
    start = opening.end()
    source = _REJECTED.sub(" ", content[start:end])
    source = _TAB_ONLY_LINE.sub(lambda match: " " * len(match[0]), source)
    first_line = content.count("\n", 0, start) + 1
    try:
        return Frontmatter(_fields(source, source, start, first_line), start, end, end + 3)
    except yaml.YAMLError as error:
        problem, line = _explain(error)
    try:
        fields = _fields(_repair(source), source, start, first_line)
    except yaml.YAMLError:
        return Frontmatter({}, start, end, end + 3, problem, first_line + line, dropped=True)
    return Frontmatter(fields, start, end, end + 3, problem, first_line + line)


def description_line(description: str) -> str:
    """The one spelling that Claude Code reads back right whatever else the frontmatter holds."""
    return f"description: {quote(description)}"


def quote(text: str) -> str:
    quoted = _REJECTED.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))
    # Three dashes end the frontmatter even inside quotes.
    return re.sub(r"(?<=-)-(?=-)", r"\\x2d", quoted)


def _explain(error: yaml.YAMLError) -> tuple[str, int]:
    mark = getattr(error, "problem_mark", None)
    return getattr(error, "problem", None) or "it is not valid YAML", mark.line if mark else 0


def _repair(source: str) -> str:
    def quote_if_risky(match: re.Match[str]) -> str:
        value = match[2]
        quoted = value[0] in "\"'" and value.endswith(value[0])
        return match[0] if quoted or not _RISKY.search(value) else match[1] + json.dumps(value, ensure_ascii=False)

    return _INDENTING_TABS.sub(lambda match: "  " * len(match[0]), _ONE_LINE_FIELD.sub(quote_if_risky, source))


def _compose(source: str) -> tuple[yaml.Node | None, str]:
    """The tree, and the text that its marks refer to."""
    try:
        return bounded_yaml.compose(source), source
    except yaml.YAMLError as error:
        if "Unicode character escape" not in str(error):
            raise
    # libyaml rejects an emoji escaped as JSON does it.
    source = _SURROGATE_ESCAPES.sub(lambda match: json.loads(f'"{match[0]}"'), source)
    return bounded_yaml.compose(source), source


def _fields(parsed: str, written: str, offset: int, first_line: int) -> dict[str, Field]:
    """Read `parsed`, and locate each value in `written`, which has the same lines before any repair."""
    root, parsed = _compose(parsed)
    if not isinstance(root, yaml.MappingNode):
        return {}
    parsed_lines, written_lines = _LINE_BREAK.split(parsed), _LINE_BREAK.split(written)
    line_starts = [0, *(match.end() for match in _LINE_BREAK.finditer(written))]

    def locate(mark: yaml.Mark) -> int:
        line = min(mark.line, len(line_starts) - 1)
        repaired = len(written_lines[line]) - len(parsed_lines[line])
        return line_starts[line] + (mark.column + repaired if mark.column else 0)

    fields = {}
    for key, node in root.value:
        if not isinstance(key, yaml.ScalarNode):
            continue
        if isinstance(node, yaml.ScalarNode) and node.style in ("'", '"'):
            _require_indent(parsed_lines, node)
        line = key.start_mark.line
        start = written.find(":", line_starts[line] + key.end_mark.column) + 1
        end = start + len(written[start : locate(node.end_mark)].rstrip(" \t\r\n"))
        plain = isinstance(node, yaml.ScalarNode) and not node.style
        fields[key.value] = Field(_value(node), first_line + line, offset + start, offset + end, plain)
    return fields


def _require_indent(lines: list[str], node: yaml.Node) -> None:
    """libyaml lets a quoted value go on at the left margin. YAML, and Claude Code, do not."""
    if any(line and line[0] not in " \t" for line in lines[node.start_mark.line + 1 : node.end_mark.line + 1]):
        raise yaml.MarkedYAMLError(problem="a quoted value goes on without an indent", problem_mark=node.start_mark)


def _value(node: yaml.Node) -> Value:
    if isinstance(node, yaml.SequenceNode):
        return [item.value for item in node.value if isinstance(item, yaml.ScalarNode)]
    if not isinstance(node, yaml.ScalarNode):
        return None
    text: str = node.value
    if node.style:
        return text
    if text in ("", "~", "null", "Null", "NULL"):
        return None
    if text in ("True", "TRUE", "False", "FALSE"):
        return text.lower()
    return repr(float(text)).removesuffix(".0") if _NUMBER.fullmatch(text) else text
