import pytest

from tests.report.rigs import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started
