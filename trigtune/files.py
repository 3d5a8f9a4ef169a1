"""Reading files of bounded size, replacing them atomically, and paths that survive a move."""

import os
import shutil
import stat
import uuid
from pathlib import Path

from trigtune.errors import InputError

MEGABYTE = 1_000_000


def read_bounded(path: Path, megabytes: int) -> bytes:
    try:
        info = path.stat()
        # Opening a named pipe would block for ever.
        if not stat.S_ISREG(info.st_mode):
            raise InputError(f"{path} is not a regular file. Give the path of a text file.")
        if info.st_size > megabytes * MEGABYTE:
            raise InputError(f"{path} is over the limit of {megabytes} MB. Check that it is the right file.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def write_atomic(path: Path, content: bytes) -> None:
    """Replace the file that `path` leads to, keeping its mode. A failure leaves the old file whole."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        if path.exists() and not path.is_file():
            # A device or a pipe, such as /dev/stdout, must not be replaced.
            path.write_bytes(content)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Check the folder and its permissions.") from error


def require_writable(path: Path) -> None:
    """So that a bad path is found before the work, and not after it."""
    nearest = next(place for place in (path, *path.absolute().parents) if os.path.exists(place))  # noqa: PTH110
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write {path}. Give the path of a file in a folder that you can write to.")


def path_from(folder: str | Path, path: str | Path) -> str:
    """The way from `folder` to `path`, which `path_via` follows."""
    try:
        return Path(os.path.relpath(path, os.path.realpath(folder))).as_posix()
    except ValueError:
        # On Windows there is no relative path between drives.
        return os.path.abspath(path)  # noqa: PTH100


def path_via(folder: str | Path, way: str) -> Path:
    path, here = Path(os.path.normpath(Path(folder).resolve() / way)), Path.cwd()
    return path.relative_to(here) if path.is_relative_to(here) else path
