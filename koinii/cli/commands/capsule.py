"""koinii capsule"""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import kip_bridge
import koinii
from koinii.cli.errors import usage_error
from koinii.cli.options import JsonOption, KbOption
from koinii.cli.output import counted, print_json, print_table, say
from koinii.cli.progress import progress_bar
from koinii.cli.storage import open_existing, write_to

if TYPE_CHECKING:
    from kip_bridge import Capsules, SigningKey

app = typer.Typer(help="Move memory between systems as KIP Capsules.", add_completion=False)

Json = dict[str, Any]
File = Annotated[
    str, typer.Argument(metavar="FILE", help="The Capsule's file; - for standard input or output.")
]
ImportId = Annotated[
    str | None, typer.Argument(metavar="[ID]", help="The import's id, if several wait.")
]
PublicKey = Annotated[str, typer.Argument(metavar="KEY", help="A public key, as keygen prints it.")]
Signer = Annotated[
    str | None, typer.Option(metavar="KEY", help="A public key that must have signed it.")
]
KeyFile = Annotated[
    Path | None, typer.Option("--key", metavar="FILE", help="Sign with this private key.")
]


def _pairs(flag: str, text: str) -> Any:
    return typer.Option(flag, metavar="THEIRS=OURS", help=f"{text} Repeat it for each.")


Concepts = Annotated[list[str] | None, _pairs("--map-concept", "A Concept is this one here.")]
Agents = Annotated[list[str] | None, _pairs("--map-agent", "An agent speaks as this one here.")]
Channels = Annotated[list[str] | None, _pairs("--map-channel", "A channel is this one here.")]
CanonicalIds = Annotated[bool, typer.Option(help="Join Concepts that have one canonical_id.")]
InstallSchema = Annotated[
    bool, typer.Option("--install-schema", help="Activate the embedded packages that are missing.")
]
_NOUNS = {
    "concept": ("Concept",),
    "proposition": ("Proposition",),
    "assertion": ("Assertion",),
    "evidence": ("piece of Evidence", "pieces of Evidence"),
    "activity": ("Activity", "Activities"),
}
_VERBS = {
    "preview": "Would add",
    "isolate": "Quarantined",
    "merge": "Added",
    "restore": "Restored",
}


@app.command()
def export(
    file: File,
    select: Annotated[
        str | None, typer.Option(metavar="KIP", help="A selection, such as '?a WHERE { … }'.")
    ] = None,
    channel: Annotated[
        str | None, typer.Option("--channel", "--context", metavar="CX", help="Only this channel.")
    ] = None,
    closure: Annotated[
        Literal["referential", "closed", "selective"] | None,
        typer.Option(help="How much of what the roots refer to is carried."),
    ] = None,
    provenance_depth: Annotated[
        int | None, typer.Option(metavar="N", help="Generations of producing Activities to add.")
    ] = None,
    include_schema: Annotated[
        bool | None, typer.Option("--include-schema", help="Embed the Schema Packages.")
    ] = None,
    include_blobs: Annotated[
        bool | None, typer.Option("--include-blobs", help="Carry text payloads as blobs.")
    ] = None,
    base_seq: Annotated[
        int | None,
        typer.Option("--since", "--base-seq", metavar="SEQ", help="A delta after this space_seq."),
    ] = None,
    as_of: Annotated[
        int | None, typer.Option(metavar="SEQ", help="The Space as it was at this space_seq.")
    ] = None,
    key: KeyFile = None,
    kb: KbOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a Capsule: of everything, the whole conversation included, unless you select."""
    options: Json = {
        "closure": closure,
        "provenance_depth": provenance_depth,
        "include_schema": include_schema,
        "include_blobs": include_blobs,
        "base_seq": base_seq,
    }
    given = {name: value for name, value in options.items() if value is not None}
    with open_existing(kb) as base, progress_bar("Exporting"):
        capsules = kip_bridge.Capsules(base)
        capsule = capsules.export(select, channel=channel, as_of=as_of, key=_key(key), **given)
        _save(capsule, file, base)
    if file == "-":
        return
    from kip_bridge.capsules.integrity import describe

    described = describe(capsule)
    if as_json:
        print_json({"file": file, **described})
    else:
        say(f"Wrote {_contents(described['counts'], described['moves'])} to {file}.")
        say(f"It ends at sequence {described['source']['snapshot_seq']}.")


@app.command()
def verify(
    file: File, signer: Signer = None, kb: KbOption = None, as_json: JsonOption = False
) -> None:
    """Check a Capsule's digest, signatures, shapes and references. If it is bad, exit with 1."""
    with progress_bar("Verifying"):
        verdict = kip_bridge.Capsules.verify(_source(file), signer=signer)
    if kb and verdict["signatures"]:
        with open_existing(kb) as base:
            trusted = kip_bridge.Capsules(base).trusted()
        for signature in verdict["signatures"]:
            signature["trusted"] |= signature["public_key"] in trusted
    if as_json:
        print_json(verdict)
        return
    say(f"The Capsule is intact: {verdict['content_digest']}")
    for signature in verdict["signatures"]:
        standing = "trusted" if signature["trusted"] else "not known to be trusted"
        say(f"Signed by {signature['public_key']} ({standing}).")
    if not verdict["signatures"]:
        say("It is not signed, so anyone could have made it.")


@app.command()
def describe(file: File, kb: KbOption = None, as_json: JsonOption = False) -> None:
    """Say what a Capsule holds, without verifying it."""
    described = kip_bridge.Capsules.describe(_source(file))
    if as_json:
        print_json(described)
        return
    manifest = {name: value for name, value in described["manifest"].items() if name != "roots"}
    rows = [*manifest.items(), *described["source"].items()]
    rows += [("holds", _contents(described["counts"], described["moves"]))]
    rows += [(f"external, {kind}", count) for kind, count in described["external_refs"].items()]
    rows += [
        ("blobs", described["blobs"]),
        ("digest", described["integrity"].get("content_digest")),
    ]
    rows += [("needs", _member(each, "package_ref")) for each in described["schema_dependencies"]]
    signatures = described["integrity"].get("signatures")
    for each in signatures if isinstance(signatures, list) else ():
        rows.append(("signature", _member(each, "public_key")))
    print_table(("Field", "Value"), rows)


@app.command()
def preview(
    file: File,
    mode: Annotated[Literal["merge", "restore"], typer.Option(help="The import to try.")] = "merge",
    concepts: Concepts = None,
    agents: Agents = None,
    channels: Channels = None,
    signer: Signer = None,
    canonical_ids: CanonicalIds = True,
    install_schema: InstallSchema = False,
    kb: KbOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say what importing a Capsule would do, and change nothing."""
    plan = _plan(concepts, agents, channels, signer, canonical_ids, install_schema)
    _show(_preview(file, kb, mode, plan), as_json)


@app.command("import")
def import_(
    file: File,
    mode: Annotated[
        Literal["preview", "isolate", "merge", "restore"],
        typer.Option(help="isolate holds it for review; restore is for your own backup."),
    ] = "merge",
    concepts: Concepts = None,
    agents: Agents = None,
    channels: Channels = None,
    signer: Signer = None,
    canonical_ids: CanonicalIds = True,
    install_schema: InstallSchema = False,
    kb: KbOption = None,
    as_json: JsonOption = False,
) -> None:
    """Import a Capsule, as one commit. Importing it again adds nothing."""
    plan = _plan(concepts, agents, channels, signer, canonical_ids, install_schema)
    if mode == "preview":
        _show(_preview(file, kb, "merge", plan), as_json)
        return
    source = _source(file)
    with progress_bar("Importing"):
        report = write_to(kb, lambda base: _of(base).import_(source, mode, **plan))
    _show(report, as_json)


@app.command()
def quarantined(kb: KbOption = None, as_json: JsonOption = False) -> None:
    """List the Capsules that wait for review."""
    with open_existing(kb) as base:
        waiting = _of(base).quarantined()
    if as_json:
        print_json({"quarantined": waiting})
        return
    rows = [
        (each["import_id"], each["principal"], _contents(each["created"], each["moves"]))
        for each in waiting
    ]
    print_table(("Id", "Brought by", "Would add"), rows, empty="Nothing is in quarantine.")


@app.command()
def review(file: File, import_id: ImportId = None, kb: KbOption = None) -> None:
    """Write out a Capsule that waits for review, to read it."""
    with open_existing(kb) as base:
        _save(_of(base).review(import_id), file, base)


@app.command()
def release(import_id: ImportId = None, kb: KbOption = None, as_json: JsonOption = False) -> None:
    """Merge a Capsule that waits for review."""
    with open_existing(kb) as base, progress_bar("Importing"):
        report = _of(base).release(import_id)
    _show(report, as_json)


@app.command()
def discard(import_id: ImportId = None, kb: KbOption = None, as_json: JsonOption = False) -> None:
    """Erase a Capsule that waits for review."""
    with open_existing(kb) as base:
        discarded = _of(base).discard(import_id)
    _answer({"discarded": discarded}, f"Discarded {discarded}.", as_json)


@app.command()
def keygen(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file for the private key.")],
    as_json: JsonOption = False,
) -> None:
    """Make a signing key, and print its public key."""
    key = kip_bridge.SigningKey.generate()
    with open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as output:
        output.write(key.pem)
    _answer({"file": str(file), "public_key": key.public_key}, key.public_key, as_json)


@app.command()
def trust(
    public_key: Annotated[
        str | None, typer.Argument(metavar="[KEY]", help="Leave it out to list the trusted keys.")
    ] = None,
    issuer: Annotated[
        str | None, typer.Option(metavar="NAMESPACE", help="The issuer that the key speaks for.")
    ] = None,
    kb: KbOption = None,
    as_json: JsonOption = False,
) -> None:
    """Accept the Capsules that a public key has signed."""
    if public_key is not None:
        write_to(kb, lambda base: _of(base).trust(public_key, issuer))
    with open_existing(kb) as base:
        trusted = _of(base).trusted()
    if as_json:
        print_json({"trusted": trusted})
    else:
        print_table(("Trusted key", "Issuer"), list(trusted.items()), empty="No key is trusted.")


@app.command()
def distrust(public_key: PublicKey, kb: KbOption = None, as_json: JsonOption = False) -> None:
    """Stop accepting a public key. What was imported under it stays."""
    with open_existing(kb) as base:
        _of(base).distrust(public_key)
    _answer({"distrusted": public_key}, f"{public_key} is no longer trusted.", as_json)


def _of(base: koinii.KnowledgeBase) -> "Capsules":
    return kip_bridge.Capsules(base)


def _source(file: str) -> Path | bytes:
    from kip_bridge.limits import ARTIFACT_BYTES

    return sys.stdin.buffer.read(ARTIFACT_BYTES + 1) if file == "-" else Path(file)


def _key(path: Path | None) -> "SigningKey | None":
    return None if path is None else kip_bridge.SigningKey(path.read_bytes())


def _save(capsule: Json, file: str, base: koinii.KnowledgeBase) -> None:
    from kip_bridge.capsules.artifacts import check_size
    from kip_bridge.digests import canonical_json
    from koinii.formats.exporting import opened_for_output

    if file == "-" and sys.stdout.isatty():
        raise usage_error("Name a file, or send the output to a pipe or file.")
    content = canonical_json(capsule)
    check_size(len(content), "Capsule")
    destination = sys.stdout.buffer if file == "-" else Path(file)
    with opened_for_output(destination, base.engine.store) as output:
        output.write(content)


def _plan(
    concepts: list[str] | None,
    agents: list[str] | None,
    channels: list[str] | None,
    signer: str | None,
    canonical_ids: bool,
    install_schema: bool,
) -> Json:
    plan: Json = {
        "signer": signer,
        "trust_canonical_ids": canonical_ids,
        "install_schema": install_schema,
    }
    for name, pairs in {"concepts": concepts, "agents": agents, "channels": channels}.items():
        plan[name] = {}
        for pair in pairs or ():
            theirs, _, ours = pair.partition("=")
            if not theirs or not ours or plan[name].setdefault(theirs, ours) != ours:
                raise usage_error(f"Map each of the {name} once, as THEIRS=OURS; not {pair!r}.")
    return plan


def _preview(file: str, kb: str | None, mode: str, plan: Json) -> Json:
    """An import would create the knowledge base, so one that is not there counts as empty."""
    absent = kb is not None and "://" not in kb and not Path(kb).expanduser().exists()
    with koinii.open() if absent else open_existing(kb) as base, progress_bar("Previewing"):
        return _of(base).preview(_source(file), mode, **plan)


def _member(entry: object, name: str) -> object:
    return entry.get(name) if isinstance(entry, dict) else entry


def _contents(counts: dict[str, int], moves: int) -> str:
    parts = [counted(counts[kind], *noun) for kind, noun in _NOUNS.items() if kind in counts]
    return ", ".join(parts + [counted(moves, "move")] * bool(moves)) or "nothing"


def _answer(result: Json, line: str, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        say(line)


def _show(report: Json, as_json: bool) -> None:
    if as_json:
        print_json(report)
        return
    again = ", since it was imported before" if report["already_imported"] else ""
    say(f"{_VERBS[report['mode']]} {_contents(report['created'], report['moves'])}{again}.")
    for label, counts in (
        ("Here already, by", {k: n for k, n in report["resolved"].items() if k != "new"}),
        ("Named but not carried", report["external"]),
        ("Earlier copies", {name: report[name] for name in ("updated", "purged") if report[name]}),
    ):
        if counts:
            listed = ", ".join(f"{name} ({count:,})" for name, count in counts.items())
            say(f"{label}: {listed.replace('_', ' ')}.")
    if report["channels"]:
        say(f"Its moves go to {', '.join(report['channels'])}.")
    for warning in report["warnings"]:
        say(f"Note: {warning}")
    if report["mode"] == "isolate" and not again:
        say(f"`koinii capsule release {report['import_id']}` merges it.")
