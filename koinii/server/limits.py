"""What a server refuses. Each default is above real use; docs/serving.md lists them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 32 * 2**20
    body_seconds: float = 60.0
    """For a body to arrive."""
    depth: int = 128
    """Of JSON arrays and objects."""
    query_seconds: float = 10.0
    """For one operation, KIP request or SPARQL query."""
    rows: int = 100_000
    """In one page."""
    rate: float = 20_000.0
    """Requests a second for each token, which may come all at once."""
    failures: float = 100.0
    """Bad tokens a second from each address."""
    waiting: int = 4096
    """Requests queued at one knowledge base."""
    streams: int = 256
    """Open event streams for each token."""
    long_jobs: int = 4
    """Exports and SPARQL queries under way."""
