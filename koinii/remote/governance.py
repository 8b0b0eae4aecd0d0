"""Grants on a server. `koinii.governance` says what each method does."""

from contexts.access.grants import AuditEntry
from contexts.access.permissions import Access
from koinii.remote.calls import call, call_all
from koinii.remote.fields import handle_field
from koinii.remote.link import Link
from koinii.remote.plans import Mode, Plan, Remote, planned


class RemoteGovernance(Remote[Mode]):
    def __init__(self, link: Link) -> None:
        self._link = link

    @planned
    def grant(self, principal: str, *permissions: str, channel: str) -> Plan[Access]:
        fields = {"principal": principal, "permissions": permissions, "channel": channel}
        return call(self._link, "grant", fields)

    @planned
    def revoke(self, principal: str, *permissions: str, channel: str | None = None) -> Plan[Access]:
        fields = {"principal": principal, "permissions": permissions, "channel": channel}
        return call(self._link, "revoke", fields)

    @planned
    def bind(self, principal: str, agent: str) -> Plan[Access]:
        return call(self._link, "bind", {"principal": principal, "agent": agent})

    @planned
    def unbind(self, principal: str, agent: str) -> Plan[Access]:
        return call(self._link, "unbind", {"principal": principal, "agent": agent})

    @planned
    def set_clearance(self, principal: str, level: str) -> Plan[Access]:
        return call(self._link, "set_clearance", {"principal": principal, "level": level})

    @planned
    def classify(self, handle: int, level: str) -> Plan[None]:
        yield from call(self._link, "classify", {"handle": handle_field(handle), "level": level})

    @planned
    def classification(self, handle: int) -> Plan[str]:
        return call(self._link, "classification", {"handle": handle_field(handle)})

    @planned
    def access(self, principal: str) -> Plan[Access]:
        return call(self._link, "access", {"principal": principal})

    @planned
    def principals(self) -> Plan[list[Access]]:
        return call_all(self._link, "principals", {})

    @planned
    def audit(self) -> Plan[list[AuditEntry]]:
        return call_all(self._link, "audit", {})
