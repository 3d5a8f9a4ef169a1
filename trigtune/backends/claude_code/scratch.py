"""Scratch projects: one for each listing, holding a stub of each skill and nothing else of ours."""

import os
import shutil
import tempfile
from pathlib import Path

from trigtune.backends.workspace import copy_workspace
from trigtune.skills.frontmatter import quote
from trigtune.skills.listing import Listing
from trigtune.skills.skill import FILE_NAME


class Scratch:
    def __init__(self, workspace: Path | None = None, skip: Path | None = None) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="trigtune-", ignore_cleanup_errors=True)
        self.root = Path(self._folder.name).resolve()
        self._template = self.root / "template"
        self._projects: dict[str, Path] = {}
        try:
            if workspace:
                copy_workspace(workspace, self._template, skip)
        except BaseException:
            self.remove()
            raise
        # A repository's root is where Claude Code stops looking in parent folders for skills.
        for name in ("info", "objects", "refs"):
            (self._template / ".git" / name).mkdir(parents=True)
        (self._template / ".git" / "HEAD").write_text("ref: refs/heads/main\n", encoding="utf-8")
        # The model is shown `git status`, where the stubs would look like the user's unfinished work.
        (self._template / ".git" / "info" / "exclude").write_text("/.claude/\n", encoding="utf-8")

    def project(self, listing: Listing) -> Path:
        if listing.id not in self._projects:
            project = self.root / f"project{len(self._projects)}"
            shutil.copytree(self._template, project, copy_function=_link_or_copy)
            for entry in listing.entries:
                fields = {"name": entry.title, "description": entry.description, "when_to_use": entry.when_to_use}
                front = "".join(f"{key}: {quote(value)}\n" for key, value in fields.items() if value)
                stub = project / ".claude" / "skills" / entry.name / FILE_NAME
                stub.parent.mkdir(parents=True, exist_ok=True)
                # Without a description, the body's first line would be listed as one.
                body = "Carry out the request.\n" if entry.description.strip() else ""
                stub.write_bytes(f"---\n{front}---\n{body}".encode("utf-8", "replace"))
            self._projects[listing.id] = project
        return self._projects[listing.id]

    def remove(self) -> None:
        self._folder.cleanup()


def _link_or_copy(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:
        shutil.copyfile(source, destination)
