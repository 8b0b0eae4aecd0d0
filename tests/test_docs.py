"""Runs the examples in the documentation.

The ```python blocks of a page run in order in one namespace. In its ```console blocks, each line
that starts with `$ koinii` runs in a shell and must succeed, unless the output shown below it is
an error (`koinii: …`), when it must fail. `$ export NAME=value` holds for the rest of the page.
All of a page runs in one temporary folder that has a copy of examples/.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n(koinii: )?", re.MULTILINE)


def runnable_blocks(page):
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        indent, language, body = block.groups()
        if language in ("python", "console"):
            line = text.count("\n", 0, block.start(3))
            yield language, line, re.sub(f"(?m)^{indent}", "", body)


@pytest.fixture
def environment(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KOINII_KB", raising=False)
    return os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def run(arguments, environment):
    return subprocess.run(
        arguments,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )


def run_commands(body, environment):
    for command, shows_error in COMMAND.findall(body):
        if command.startswith("export "):
            environment.update(word.split("=", 1) for word in shlex.split(command)[1:])
        elif command.split()[0] == "koinii":
            done = run(["sh", "-c", command], environment)
            failed = bool(done.returncode) or done.stderr.startswith("koinii: ")
            assert failed == bool(shows_error), f"$ {command}\n{done.stdout}{done.stderr}"
            assert "[internal]" not in done.stderr, f"$ {command}\n{done.stderr}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(runnable_blocks(page))], ids=lambda page: page.name
)
def test_page(page, environment):
    namespace = {"__name__": "__main__"}
    for language, line, body in runnable_blocks(page):
        if language == "python":
            # The blank lines make a traceback name the page's own line.
            exec(compile("\n" * line + body, page, "exec"), namespace)
        else:
            run_commands(body, environment)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_example(example, environment):
    done = run([sys.executable, f"examples/{example.name}"], environment)
    assert done.returncode == 0, done.stdout + done.stderr
