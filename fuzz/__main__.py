"""Fuzzes one reader with atheris, and saves an input for each distinct fault.

python -m fuzz READER FOLDER [SECONDS]

FOLDER keeps the corpus between runs. An input that takes ten seconds ends the run, and is saved.
"""

import sys
import traceback
from pathlib import Path

import atheris

from fuzz.mutations import changed_json

# Coverage of what only stores or verifies would slow each run, and guide nothing.
_PLAIN = ["contexts.integrity", "contexts.store", "kip_bridge.integrity", "koinii.formats.rdf"]

with atheris.instrument_imports(include=["contexts", "kip_bridge", "koinii"], exclude=_PLAIN):
    from fuzz.importing import Importing
    from fuzz.readers import READERS

    if len(sys.argv) < 3 or sys.argv[1] not in READERS:
        sys.exit(f"{__doc__}\nREADER is one of {', '.join(READERS)}.")
    name, folder = sys.argv[1], Path(sys.argv[2], sys.argv[1])
    reader = READERS[name]
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(reader.seeds()):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
        # Koinii imports much of itself on first use.
        reader.read(seed)

Importing.verify_every = 100
found = set()


def try_input(data):
    try:
        reader.read(data)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        last = [frame for frame in frames if "site-packages" not in frame.filename][-1]
        fault = f"fault-{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
        if fault not in found:
            found.add(fault)
            (folder / fault).write_bytes(data)
            print(f"{folder / fault}: {ascii(error)[:300]}", flush=True)


def mutate(data, most, seed):
    changed = changed_json(data, seed) if seed % 5 else None
    return changed if changed and len(changed) <= most else atheris.Mutate(data, most)


seconds = sys.argv[3] if len(sys.argv) > 3 else 60
options = [f"-max_total_time={seconds}", "-timeout=10", f"-artifact_prefix={folder}/"]
longest = max(1000, 2 * max(map(len, reader.seeds())))
atheris.Setup(
    [sys.argv[0], str(folder / "corpus"), f"-max_len={longest}", *options],
    try_input,
    custom_mutator=mutate,
)
atheris.Fuzz()
