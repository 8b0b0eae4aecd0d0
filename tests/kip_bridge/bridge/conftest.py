import pytest


@pytest.fixture
def nexus(kip):
    return kip.nexus


@pytest.fixture
def commons(kb):
    return kb.channel("CxCommons")


@pytest.fixture
def asserts(kip):
    """`asserts("a", …)` has Alice assert, names the Assertion :a, and returns its claim."""

    def run(handle, what='(:alice, "likes", :tea)', more="", after="", by="alice", mode="stated"):
        kip(f'ASSERT ?{handle} {what} {{by: :{by}, mode: "{mode}"{more}}} {after}')
        return kip.nexus.claim_of(kip.ids[handle])

    return run


@pytest.fixture
def element(kip):
    """An element by id, in whatever state."""

    def read(element_id):
        kip.ids["found"] = element_id
        return kip.read("found")

    return read


@pytest.fixture
def mirror(nexus, element):
    """The one Assertion of a move."""

    def read(handle):
        (assertion_id,) = nexus.assertions_of(handle)
        return element(assertion_id)

    return read
