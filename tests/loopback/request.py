"""A Messages request, read alike whether the `api` router or Claude Code sent it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import unquote

STRUCTURED_OUTPUT = "StructuredOutput"
_LISTING = re.compile(r"skills are available[^\n]*:\n\n((?:- [^\n]*(?:\n|$))*)")
_ENTRY = re.compile(r"- (.+?)(?: \(.*?\))?(?:: (.*))?")
_MODEL_IN_PATH = re.compile(r"/models?/(.+?)(?:/invoke|:rawPredict|:streamRawPredict)")


@dataclass(eq=False)
class Request:
    path: str
    headers: dict = field(repr=False)
    """With names in lower case."""
    body: dict = field(repr=False)
    size: int
    custom_id: str | None = None
    """Set when the request came in a batch."""

    @property
    def model(self):
        in_path = _MODEL_IN_PATH.search(self.path)
        return unquote(in_path[1]) if in_path else self.body.get("model")

    @property
    def turn(self):
        return sum(message["role"] == "assistant" for message in self.body["messages"])

    @property
    def query(self):
        first = next(message for message in self.body["messages"] if message["role"] == "user")
        return _texts(first["content"])[-1]

    @property
    def prompt(self):
        return self.query

    @cached_property
    def listing(self):
        """Each skill's text as listed, in order. Claude Code adds its bundled skills."""
        for content in (self.body.get("system", ""), *(message["content"] for message in self.body["messages"])):
            for text in _texts(content):
                if found := _LISTING.search(text):
                    entries = (_ENTRY.fullmatch(line) for line in found[1].split("\n") if line)
                    return {entry[1]: entry[2] or "" for entry in entries}
        return {}

    @property
    def tools(self):
        return [tool["name"] for tool in self.body.get("tools", ())]

    @property
    def tool_results(self):
        """The text of every tool result so far."""
        contents = (message["content"] for message in self.body["messages"])
        blocks = (block for content in contents if isinstance(content, list) for block in content)
        return ["\n".join(_texts(block.get("content", ""))) for block in blocks if block["type"] == "tool_result"]

    @property
    def is_rewrite(self):
        return "format" in self.body.get("output_config", {}) or STRUCTURED_OUTPUT in self.tools


def _texts(content):
    if isinstance(content, str):
        return [content]
    return [block["text"] for block in content if block["type"] == "text"]
