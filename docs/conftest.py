"""The manual's examples run as tests, each page in a folder with the files that it says to save."""

import pytest

from tests.support import save_examples


@pytest.fixture(autouse=True)
def in_a_temporary_folder(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_examples(request.path, tmp_path)
