import shutil
from pathlib import Path

import pytest

import trigtune
from tests.runs.scene import GOOD, WEAK
from tests.runs.scene import trigtune as run

AWKWARD = (
    f"\ufeff---\r\nname: peeler # ours\r\ndescription: >-\r\n  {WEAK}\r\nlicense: MIT\r\n---\r\nPeel.\r\n".encode()
)


@pytest.fixture
def file(peeler):
    (peeler / "SKILL.md").write_bytes(AWKWARD)
    return peeler / "SKILL.md"


def test_apply_then_undo_restores_every_byte_from_any_folder(file, tmp_path):
    folder = Path(trigtune.optimize(file).run_dir).absolute()
    run("apply", folder, cwd=tmp_path)
    assert file.read_bytes() == AWKWARD.replace(f">-\r\n  {WEAK}".encode(), f'"{GOOD}"'.encode())
    assert not trigtune.apply(folder).changed
    run("apply", folder, "--undo", cwd=tmp_path)
    assert file.read_bytes() == AWKWARD


def test_undo_keeps_later_edits_to_the_body(file):
    folder = trigtune.optimize(file).run_dir
    trigtune.apply(folder)
    file.write_bytes(file.read_bytes() + b"More.\r\n")
    trigtune.apply(folder, undo=True)
    assert file.read_bytes() == AWKWARD + b"More.\r\n"


@pytest.mark.parametrize("undo", [False, True])
def test_a_description_changed_since_the_run_is_left_alone(file, undo):
    folder = trigtune.optimize(file).run_dir
    edited = AWKWARD.replace(b"kitchen", b"galley")
    file.write_bytes(edited)
    with pytest.raises(trigtune.InputError, match="changed since the run"):
        trigtune.apply(folder, force=True, undo=undo)
    assert file.read_bytes() == edited


def test_an_unconfirmed_description_needs_force(file):
    result = trigtune.optimize(file, holdout=0)
    assert result.verdict == "unconfirmed"
    assert "--force" in run("apply", result.run_dir, status=2).stderr
    assert file.read_bytes() == AWKWARD
    assert trigtune.apply(result.run_dir, force=True).changed


def test_in_a_copy_of_the_project_it_writes_to_the_copy(file, tmp_path):
    folder = trigtune.optimize(file.absolute()).run_dir
    copy = shutil.copytree(Path(), tmp_path / "copy")
    trigtune.apply(copy / folder)
    assert file.read_bytes() == AWKWARD
    assert GOOD.encode() in (copy / file).read_bytes()
