"""Runs the tests that need a JVM, in processes of their own."""

import re
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[2]


def passes(python, pattern):
    files = sorted(HERE.glob(pattern))
    done = python("-m", "pytest", "-q", "-p", "no:cacheprovider", *files, cwd=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout.splitlines()[-1], done.stdout


def test_with_clojure(java, python):
    passes(python, "jvm_*.py")


def test_with_vaelii(real_vaelii, python):
    passes(python, "vaelii_*.py")


def test_the_examples_in_the_manual(java, python, tmp_path):
    page = (ROOT / "docs" / "clojure.md").read_text(encoding="utf-8")
    for body, name in re.findall(r"(?ms)^```clojure\n(;; (\S+\.clj)\n.*?)^```", page):
        (tmp_path / name).write_text(body, encoding="utf-8")
    blocks = re.findall(r"(?ms)^```py\n(.*?)^```", page)
    assert len(blocks) >= 3
    done = python("-c", "\n".join(blocks))
    assert done.returncode == 0, done.stderr
