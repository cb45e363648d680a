import pytest
from serving import Server

MORNING = "2026-03-03T10:00+08:00"


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    settings = 'timezone = "Asia/Shanghai"\nworkspace = "agents/{subject}"\n[policy]\nlocale = "en"\n'
    (folder / "turnchart.toml").write_text(settings)
    return folder


@pytest.fixture(scope="package")
def _shared(folder):
    with Server(folder, "--testing") as server:
        yield server


@pytest.fixture
def server(_shared):
    """One process for many tests, so each uses subjects of its own."""
    _shared.connection.close()
    _shared.clock(MORNING)
    return _shared
