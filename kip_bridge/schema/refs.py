"""The names of packages and symbols: `kip://path@version/symbol`."""

import re
from functools import lru_cache

PACKAGE_ID = re.compile(r"kip://[a-z0-9-]+(?:/[a-z0-9-]+)*")
VERSION = re.compile(
    r"(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})"
    r"(?:-([0-9A-Za-z.-]{1,64}))?(?:\+[0-9A-Za-z.-]+)?",
    re.ASCII,
)

CORE_ID = "kip://core"
CORE = f"{CORE_ID}@2.0.0"
PROFILE_ID = "kip://profiles/cognitive-memory"
PROFILE = f"{PROFILE_ID}@2.0.0"
GENERIC_ID = "kip://koinii/generic"
GENERIC = f"{GENERIC_ID}@1.0.0"

ELEMENT_KINDS = ("concept", "proposition", "assertion", "evidence", "activity")

VersionKey = tuple[tuple[int, ...], bool, tuple[tuple[bool, int, str], ...]]


@lru_cache(maxsize=4096)
def unversioned(ref: str) -> str:
    """`kip://path@1.0.0/Name` as `kip://path/Name`."""
    package_id, at, rest = ref.partition("@")
    return f"{package_id}/{rest.partition('/')[2]}" if at else ref


def local_name(ref: str) -> str:
    """The symbol's name in an exact ref."""
    return ref.partition("@")[2].partition("/")[2] or ref


def version_key(version: str) -> VersionKey:
    """Orders valid versions as Semantic Versioning does."""
    found = VERSION.fullmatch(version)
    assert found, version
    labels = found[4].split(".") if found[4] else []
    return (
        tuple(map(int, found.group(1, 2, 3))),
        not labels,
        tuple((False, int(part), "") if part.isdigit() else (True, 0, part) for part in labels),
    )
