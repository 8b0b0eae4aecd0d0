"""The static files, under a path that changes when they do, so that browsers can keep them."""

from functools import cache
from hashlib import blake2b
from importlib import resources
from typing import NamedTuple

_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


class Asset(NamedTuple):
    content: bytes
    media_type: str


@cache
def assets() -> dict[str, Asset]:
    """By their paths below the inspector's own. The page is at "/"."""
    static = resources.files("koinii.inspector") / "static"
    files, folders = {}, [("", static)]
    for path, folder in folders:
        for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
            if entry.is_dir():
                folders.append((f"{path}{entry.name}/", entry))
            elif media_type := _MEDIA_TYPES.get(entry.name.rpartition(".")[2]):
                files[path + entry.name] = Asset(entry.read_bytes(), media_type)
    version = blake2b(b"".join(file.content for file in files.values()), digest_size=6).hexdigest()

    # Otherwise the browser learns of each module only from the one that imports it.
    modules = [name for name in files if name.endswith(".js")]
    preloads = "".join(f'  <link rel="modulepreload" href="static/{name}">\n' for name in modules)
    page = (static / "index.html").read_text(encoding="utf-8")
    page = page.replace("</head>", f"{preloads}</head>").replace('"static/', f'"static/{version}/')
    served = {f"/static/{version}/{name}": file for name, file in files.items()}
    return served | {"/": Asset(page.encode(), "text/html")}
