import pytest

import review


@pytest.fixture
def read(tmp_path):
    def read(content, name="events.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return review.read(tmp_path / name, **options)

    return read
