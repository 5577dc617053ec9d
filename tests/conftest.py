import os
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def unavailable():
    """Skips a test that lacks something. CI has everything, so there it fails instead."""

    def stop(reason):
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)

    return stop


@pytest.fixture(scope="session")
def shared_data(unavailable):
    if not SHARED_DATA.is_dir():
        unavailable("needs the sample data in ../shared/data")
    return SHARED_DATA
