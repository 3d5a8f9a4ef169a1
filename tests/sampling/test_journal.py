import pytest
from hypothesis import given
from hypothesis import strategies as st

from trigtune.errors import InputError
from trigtune.sampling.journal import FILE_NAME, Journal, read_header


def write(folder, replies):
    journal = Journal()
    with journal.kept_in(folder):
        journal.begin(command="eval", settings={})
        for number, reply in enumerate(replies):
            journal.write("probe", key=str(number), skills=[], tools=[], reply=reply)
    return folder / FILE_NAME


def read(folder):
    journal = Journal()
    with journal.kept_in(folder):
        return journal


@given(st.lists(st.text(), max_size=4), st.floats(0, 1))
def test_cut_off_anywhere_it_keeps_every_whole_line_and_can_go_on(tmp_path_factory, replies, share):
    folder = tmp_path_factory.mktemp("run")
    path = write(folder, replies)
    kept = path.read_bytes()[: int(path.stat().st_size * share)]
    path.write_bytes(kept)
    whole = max(0, kept.count(b"\n") - 1)
    assert [seen.reply for seen in read(folder).observations.values()] == replies[:whole]
    write(folder, ["more"])
    assert read(folder).observations["0"].reply == "more"


def test_damage_in_the_middle_is_named_and_nothing_after_it_is_lost(tmp_path):
    path = write(tmp_path, ["one", "two"])
    path.write_bytes(damaged := path.read_bytes().replace(b'"one"', b'"one'))
    with pytest.raises(InputError, match="Line 2"):
        read(tmp_path)
    assert path.read_bytes() == damaged


def test_a_later_format_is_refused(tmp_path):
    path = write(tmp_path, [])
    path.write_text(path.read_text().replace('"format_version": 1', '"format_version": 99'))
    with pytest.raises(InputError, match="newer trigtune"):
        read_header(tmp_path)
