import pytest

import koinii
from tests.faults.mixed import Writer, open_kb


@pytest.fixture
def path(tmp_path):
    return tmp_path / "kb.db"


@pytest.fixture
def stored(path):
    """The path of a closed knowledge base that has had writes of every kind."""
    with open_kb(path, durability="process") as kb:
        writer = Writer(kb, 1)
        for _ in range(25):
            writer.step()
    return path


@pytest.fixture
def refusal():
    """`refusal(call, …)` is the KoiniiError that the call must raise."""

    def catch(call, *arguments, **options):
        with pytest.raises(koinii.KoiniiError) as caught:
            call(*arguments, **options)
        return caught.value

    return catch
