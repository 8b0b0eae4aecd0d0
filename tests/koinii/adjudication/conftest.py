import pytest

from tests.koinii.adjudication.scene import Scene


@pytest.fixture
def scene():
    return Scene()
