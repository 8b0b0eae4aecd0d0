"""The `jsonl` archive: a whole knowledge base, history included.

`entries` reads one as a stream of dicts, and `loading` puts such a stream into another. Neither
knows of files, which are the job of `lines`.
"""

from koinii.formats.archive.lines import import_archive, is_archive

__all__ = ["import_archive", "is_archive"]
