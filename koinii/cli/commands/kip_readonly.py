"""`koinii kip-readonly`."""

from koinii.cli.commands.kip import File, Parameters, Source, start
from koinii.cli.options import JsonOption, KbOption


def command(
    source: Source = None,
    file: File = None,
    parameters: Parameters = None,
    kb: KbOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run KIP commands, refusing any that writes."""
    start(source, file, parameters or [], kb, as_json=as_json, readonly=True)
