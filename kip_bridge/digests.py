"""Canonical JSON (RFC 8785) and its SHA-256 digests, for values that are already portable."""

import hashlib
import re
from typing import Any

import orjson

# orjson's sorted output is canonical, except that it writes 0.000001 with an exponent and
# orders keys by code point, which differs from UTF-16 order only beyond U+FFFF.
_MILLIONTHS = re.compile(rb"e-6(?![0-9a-f])")
_BEYOND_BMP = re.compile(rb"[\xf0-\xf4]")


def canonical_json(value: Any) -> bytes:
    text = orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    if _MILLIONTHS.search(text) or (not text.isascii() and _BEYOND_BMP.search(text)):
        import rfc8785

        return rfc8785.dumps(value)
    return text


def digest(value: Any) -> str:
    return digest_bytes(canonical_json(value))


def digest_bytes(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()
