"""One file, in any of AIF's JSON dialects, checked and brought to one shape."""

import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    AliasChoices,
    AliasPath,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
)

from contexts.errors import KoiniiError, excerpt
from contexts.limits import MAX_TERM_LENGTH
from contexts.terms import normal_text

MAX_FILE_BYTES = 256 * 2**20
# Room for its escapes, and for the move around it.
MAX_TEXT_LENGTH = MAX_TERM_LENGTH // 8


def _spelled(value: object) -> object:
    if type(value) is float and value.is_integer():
        value = int(value)
    return str(value) if type(value) is int else value


def _or_empty(value: object) -> object:
    return "" if value is None else _spelled(value)


def _tidy(text: str) -> str:
    return normal_text(text.strip())


Id = Annotated[str, Field(min_length=1), BeforeValidator(_spelled), AfterValidator(_tidy)]
Text = Annotated[
    str, Field(max_length=MAX_TEXT_LENGTH), BeforeValidator(_or_empty), AfterValidator(_tidy)
]
_NULL_IS_EMPTY = BeforeValidator(lambda value: [] if value is None else value)


def _end(name: str) -> AliasChoices:
    return AliasChoices(f"{name}ID", AliasPath(name, "id"), AliasPath(name, "nodeID"), name)


class NodeEntry(BaseModel):
    id: Id = Field(validation_alias=AliasChoices("nodeID", "id"))
    type: Annotated[Id, AfterValidator(str.upper)]
    text: Text = ""
    scheme: Any = None
    person: Text = Field("", validation_alias="participantID")


class EdgeEntry(BaseModel):
    source: Id = Field(validation_alias=_end("from"))
    target: Id = Field(validation_alias=_end("to"))


class LocutionEntry(BaseModel):
    node: Text = Field("", validation_alias="nodeID")
    person: Text = Field("", validation_alias="personID")
    start: Any = None


class ParticipantEntry(BaseModel):
    id: Text = Field("", validation_alias=AliasChoices("participantID", "id"))
    firstname: Text = ""
    surname: Text = ""


class Document(BaseModel):
    nodes: list[NodeEntry]
    edges: Annotated[list[EdgeEntry], _NULL_IS_EMPTY]
    locutions: Annotated[list[LocutionEntry], _NULL_IS_EMPTY] = []
    participants: Annotated[list[ParticipantEntry], _NULL_IS_EMPTY] = []


def read_document(path: Path) -> Document:
    content = _read_json(path)
    if isinstance(content, dict):
        content = content.get("AIF", content.get("aif", content))
    if not isinstance(content, dict) or "nodes" not in content:
        raise _malformed(path, 'this is not an argument map, which has "nodes" and "edges".')
    try:
        document = Document.model_validate(content)
    except ValidationError as error:
        raise _malformed(path, _first_fault(error, content)) from None
    except KoiniiError as error:
        raise _malformed(path, error.message) from None
    _check_ids(path, document)
    return document


def _read_json(path: Path) -> object:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise KoiniiError(
                "too-large", f"{path} is over {MAX_FILE_BYTES >> 20} MiB; split the map."
            )
        if not (content := path.read_bytes()).strip():
            raise _malformed(path, "the file is empty.")
        return json.loads(content, strict=False)
    except OSError as error:
        raise KoiniiError(
            "bad-file", f"Cannot read {path}: {error.strerror}; check the path."
        ) from None
    except UnicodeDecodeError:
        raise _malformed(path, "this is not UTF-8 text; save it as UTF-8.") from None
    except RecursionError:
        raise _malformed(path, "this nests too deeply to be an argument map.") from None
    except ValueError as error:
        raise _malformed(path, f"this is not JSON ({error}); mend it there.") from None


def _first_fault(error: ValidationError, content: dict[str, Any]) -> str:
    fault = error.errors()[0]
    section, *inside = fault["loc"]
    problem = "is missing" if fault["type"] == "missing" else f"is wrong: {fault['msg'].lower()}"
    if not inside:
        return f'"{section}" {problem}.'
    entry, kind = content[str(section)][inside[0]], str(section).removesuffix("s")
    where = f'entry {int(inside[0]) + 1} of "{section}"'
    if not isinstance(entry, dict):
        return f"{where} should be an object."
    if (name := entry.get(f"{kind}ID", entry.get("id"))) is not None:
        where = f"{kind} {excerpt(name)}"
    return f'in {where}, "{inside[1]}" {problem}.'


def _check_ids(path: Path, document: Document) -> None:
    nodes: dict[str, NodeEntry] = {}
    for node in document.nodes:
        first = nodes.setdefault(node.id, node)
        if (first.type, first.text) != (node.type, node.text):
            raise _malformed(
                path, f"two different nodes have the id {excerpt(node.id)}; give each its own."
            )
    for edge in document.edges:
        for end in (edge.source, edge.target):
            if end not in nodes:
                raise _malformed(
                    path,
                    f"the edge from {excerpt(edge.source)} to {excerpt(edge.target)} names node "
                    f"{excerpt(end)}, which is not in the file; add the node or drop the edge.",
                )


def _malformed(path: Path, fault: str) -> KoiniiError:
    return KoiniiError("bad-map", f"{path}: {fault}")
