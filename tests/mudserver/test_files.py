from pathlib import Path

import pytest

from mudserver.common.errors import UserError
from mudserver.common.files import Changes, write_whole


@pytest.mark.parametrize("failing", range(5))
def test_a_rename_that_fails_undoes_the_others(tmp_path, monkeypatch, failing):
    """On Windows, a file that a spreadsheet has open cannot be renamed."""
    for name in "replaced", "deleted":
        (tmp_path / name).write_text(name)
    rename, calls = Path.replace, iter(range(99))

    def replace(source, target):
        if next(calls) == failing:
            raise PermissionError(13, "in use")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(PermissionError), Changes() as changes:
        changes.write(tmp_path / "added", b"new")
        changes.write(tmp_path / "replaced", b"new")
        changes.delete(tmp_path / "deleted")
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == ["deleted", "replaced"]


def test_only_a_plain_file_is_replaced(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(UserError, match="no plain file"):
        write_whole(tmp_path / "folder", b"")
