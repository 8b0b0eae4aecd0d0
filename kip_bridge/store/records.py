"""A version of an element as a sentex: `(kipRecord "<its JSON>")`, the only copy there is."""

import json
import unicodedata

import orjson

from contexts.engine import Engine
from contexts.errors import damaged
from contexts.names import KIP_RECORD, RECORDS_PREFIX
from kip_bridge.store.elements import Element

CONTEXT = f"{RECORDS_PREFIX}Kip"
_ARGUMENT = slice(len("(kipRecord "), -1)


def printed(element: Element) -> str:
    """The sentence of its record. A JSON string prints as itself, so no term is built."""
    text = orjson.dumps(element).decode()
    # Sentences are in NFC, and a payload must come back exactly as it was given.
    if not text.isascii() and not unicodedata.is_normalized("NFC", text):
        text = json.dumps(element, separators=(",", ":"))
    return f"({KIP_RECORD} {orjson.dumps(text).decode()})"


def add_record(engine: Engine, sentence: str) -> int:
    return engine.table.insert_text_record(KIP_RECORD, sentence, CONTEXT)


def read_record(sentence: str) -> Element:
    try:
        element: Element = orjson.loads(orjson.loads(sentence[_ARGUMENT]))
    except ValueError as error:
        raise damaged("A KIP record", error) from None
    return element
