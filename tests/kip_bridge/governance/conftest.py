"""Principals for the `kip` fixture's Space."""

import pytest

import kip_bridge


class Member:
    """`member(command, **parameters)` runs a command. `:me` is its actor, and handles are kept."""

    def __init__(self, kb, name, channel, *permissions):
        kb.governance.grant(name.lower(), "read", "assert", *permissions, channel=channel)
        kb.governance.bind(name.lower(), name)
        self.owner, self.view = kb, kb.acting_as(name.lower())
        self.nexus = kip_bridge.Nexus(self.view)
        self.ids = {"me": self.nexus.run("DESCRIBE PRIMER")["execution_context"]["actor"]["id"]}

    def __call__(self, command, /, **parameters):
        known = {name: {"id": value} for name, value in self.ids.items()}
        result = self.nexus.run(command, **known | parameters)
        if isinstance(result, dict):
            self.ids.update(result.get("handles", {}))
        return result

    def refused(self, command, /, **parameters):
        """The error, once it is known that nothing changed."""
        before = self.owner.head
        with pytest.raises(kip_bridge.KipError) as caught:
            self(command, **parameters)
        assert self.owner.head == before
        return caught.value

    def needs(self, permission, command, /, **parameters):
        """Refused without the permission and done with it, in the member's channel."""
        error = self.refused(command, **parameters)
        assert error.code == "NotAuthorized" and f"permission {permission} " in error.message
        channel = self("DESCRIBE ACCESS")["channel"]
        self.owner.governance.grant(self.view.engine.principal, permission, channel=channel)
        return self(command, **parameters)


@pytest.fixture
def member():
    return Member
