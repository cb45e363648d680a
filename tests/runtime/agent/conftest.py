import pytest
from endpoint import serving


@pytest.fixture
def model(monkeypatch):
    with serving(monkeypatch) as server:
        yield server
