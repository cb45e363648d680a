"""Fixtures for both kinds of database. Import those that a test file uses."""

import os

import pytest
from postgres import binaries, shared_cluster


def cluster():
    if binaries() is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("PostgreSQL's server is not installed")
    return shared_cluster()


@pytest.fixture(name="postgres")
def postgres_fixture():
    return cluster()


@pytest.fixture(name="db", params=["sqlite", "postgres"])
def db_fixture(request, tmp_path):
    """What `Runtime.open` takes: a new database of each kind in turn."""
    return str(tmp_path / "agent.db") if request.param == "sqlite" else cluster().new_database()
