"""Only files that we recorded as ours are ever replaced or deleted."""

import pytest
from commands import contents

from heurlib import HeurlibError
from heurlib.report.output import OutputFolder


def write(folder, **texts):
    with folder.writing(outdated=folder.ours) as scratch:
        for name, text in texts.items():
            (scratch / "part").mkdir(exist_ok=True)
            (scratch / "part" / name).write_text(text)


def texts(folder):
    return {path.name: text.decode() for path, text in contents(folder.path, "part/*").items()}


@pytest.fixture
def folder(tmp_path):
    written = OutputFolder(tmp_path / "out", "audit")
    write(written, a="first", b="first")
    (written.path / "part" / "theirs").write_text("theirs")
    return written


def test_our_files_are_replaced_or_dropped_and_others_stay(folder):
    write(folder, a="second", c="second")
    assert texts(folder) == {"a": "second", "c": "second", "theirs": "theirs"}
    # A name that we no longer write is no longer ours.
    (folder.path / "part" / "b").write_text("theirs")
    write(folder)
    assert texts(folder) == {"b": "theirs", "theirs": "theirs"}


def test_a_name_that_someone_else_has_taken_stops_everything(folder):
    before = contents(folder.path)
    with pytest.raises(HeurlibError, match=r"did not write .*theirs"):
        write(folder, a="second", theirs="second")
    assert contents(folder.path) == before


def test_a_failure_while_writing_changes_nothing(folder):
    before = contents(folder.path)
    with pytest.raises(HeurlibError, match="No space"), folder.writing(folder.ours) as scratch:
        (scratch / "half").touch()
        raise OSError(28, "No space left on device")
    assert contents(folder.path) == before


def test_another_tools_folder_is_refused_and_a_ledger_reaches_nothing_outside(folder, tmp_path):
    with pytest.raises(HeurlibError, match="holds other files"):
        write(OutputFolder(folder.path, "compare"), a="other")
    (tmp_path / "thesis.tex").touch()
    folder.record(["../thesis.tex"])
    write(folder)
    assert (tmp_path / "thesis.tex").exists()


def test_a_link_in_place_of_our_file_goes_and_its_target_stays(folder):
    (folder.path / "part" / "a").unlink()
    (folder.path / "part" / "a").symlink_to("theirs")
    write(folder)
    assert [path.name for path in (folder.path / "part").iterdir()] == ["theirs"]
