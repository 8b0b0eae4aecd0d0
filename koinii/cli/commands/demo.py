"""`koinii demo`."""

import koinii
from koinii.cli.output import say


def command() -> None:
    """Watch a short conversation: a dispute, a cascade and a look back in time."""
    deploy = koinii.open().channel("CxDeploy")
    claim = deploy.join("Atlas").claim("(usesDatabase ProdCluster Postgres)")
    deploy.join("Cyra").dispute(claim, reason="We moved in May.")
    for move in deploy.thread(claim):
        say(repr(move))
