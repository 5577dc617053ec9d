import pytest

from tests.lineage.analysis.shop import Shop


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    return Shop.written_to(tmp_path_factory.mktemp("shop"))
