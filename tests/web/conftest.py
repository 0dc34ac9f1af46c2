import pytest

from harness.web import Browser


@pytest.fixture(scope="session")
def chromium():
    """One for all the tests, because it is slow to start."""
    with Browser() as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    """An error in a page's script fails the test."""
    yield chromium
    chromium.get("about:blank")
    assert chromium.faults() == []
