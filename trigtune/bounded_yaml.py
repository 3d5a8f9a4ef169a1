"""YAML as a tree of nodes, refused early if it is too deep or its aliases multiply."""

import yaml

MAX_DEPTH = 50
MAX_NODES = 100_000
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class TooComplex(ValueError):
    pass


def compose(text: str) -> yaml.Node | None:
    """Nodes keep scalars as typed, so that `no` and `1.10` are not converted behind the caller's back."""
    _check_size(text)
    node: yaml.Node | None = yaml.compose(text, Loader=_LOADER)
    return node


def _check_size(text: str) -> None:
    nodes = 0
    opened: list[tuple[str | None, int]] = []
    anchored: dict[str | None, int] = {}
    for event in yaml.parse(text, Loader=_LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, nodes))
            # Until it closes, an alias to this collection is a cycle.
            anchored[event.anchor] = MAX_NODES
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchored[anchor] = nodes - before
        nodes += anchored.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > MAX_DEPTH:
            raise TooComplex(f"it is nested more than {MAX_DEPTH} deep")
        if nodes > MAX_NODES:
            raise TooComplex(f"it holds more than {MAX_NODES:,} values once aliases are expanded")
