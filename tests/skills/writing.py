"""Skills on disk for tests."""

from pathlib import Path

AWKWARD = 'Use when: the user says "fix #12" or it\'s --- C:\\new, 議事録を作る 🎉'
ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


def write_raw(folder, content, file_name="SKILL.md"):
    path = Path(folder, file_name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_skill(folder, description=None, *, fields="", body="Do the work.\n"):
    description = description or f"Handles {Path(folder).name}."
    return write_raw(folder, f"---\ndescription: {description}\n{fields}---\n{body}")


def unlike_words(number, length):
    """A description of `length` characters that shares no word with that of another number."""
    return " ".join(f"w{number}x{word}" for word in range(length))[: length - 1] + "."


def corpus_skills(corpus):
    return sorted(path for path in corpus.glob("*/*/*/*") if path.name.lower() == "skill.md")
