"""LIST, of the Spaces, the schema and the policies."""

from kip_bridge import schema
from kip_bridge.belief.policy import WEIGHTED_POLICIES, describe_policy
from kip_bridge.call import Answer, Call
from kip_bridge.cursors import Page
from kip_bridge.language import ast
from kip_bridge.meta.describe import space_row
from kip_bridge.operands import need_text
from kip_bridge.schema import Environment


def _environment(call: Call, page: Page) -> Environment:
    """Later pages list the schema that the first page did."""
    if page.snapshot is call.snapshot:
        return call.snapshot.schema
    return page.snapshot.narrowed(call.space.schema_after(page.snapshot.seq)[0])


def spaces(call: Call, *paging: ast.Value | None) -> Answer:
    return Page(call, "list").of([space_row(call)])


def symbols(section: str, call: Call, *paging: ast.Value | None) -> Answer:
    page = Page(call, "list")
    return page.of(schema.list_symbols(_environment(call, page), section))


def packages(call: Call, status: ast.Value | None, *paging: ast.Value | None) -> Answer:
    page = Page(call, "list")
    wanted = need_text(call.value(status), "STATUS") if status else None
    return page.of(schema.list_packages(_environment(call, page), wanted))


def policies(call: Call, *paging: ast.Value | None) -> Answer:
    """The two that KIP engines share. DESCRIBE CAPABILITIES names the structural one too."""
    return Page(call, "list").of([describe_policy(name) for name in WEIGHTED_POLICIES])
