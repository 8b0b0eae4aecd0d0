import pytest

import koinii
from tests.contexts.reasoning.owner import Owner


@pytest.fixture
def owner():
    """CxTeam sees CxLeft and CxRight, and both of those see CxShared."""
    owner = Owner(koinii.open())
    for side in ("CxLeft", "CxRight"):
        owner.see("CxTeam", side)
        owner.see(side, "CxShared")
    return owner
