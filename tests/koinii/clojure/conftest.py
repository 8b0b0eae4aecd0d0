"""A JVM cannot be stopped, forked or started again, so none may start in the suite's process.

The tests in jvm_*.py and vaelii_*.py are therefore collected only by name, in the child processes
that test_with_java.py starts. One can also be run alone: pytest tests/koinii/clojure/jvm_data.py
"""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="session")
def java():
    has_jvm = shutil.which("java") or os.environ.get("JAVA_HOME")
    has_clojure = os.path.exists("/usr/share/java/clojure.jar") or os.environ.get(
        "KOINII_CLOJURE_CLASSPATH"
    )
    if not (has_jvm and has_clojure and find_spec("jpype")):
        pytest.skip("needs Java, Clojure and JPype")


@pytest.fixture(scope="session")
def real_vaelii():
    if not os.environ.get("KOINII_VAELII_CLASSPATH"):
        pytest.skip("needs Vaelii in KOINII_VAELII_CLASSPATH")


@pytest.fixture
def python(tmp_path):
    """`python(*arguments, VARIABLE=…)` runs a new interpreter in a temporary folder."""

    def run(*arguments, cwd=tmp_path, **variables):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=cwd,
            env=environment | {"KOINII_KB": "", "KOINII_DEBUG": ""} | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )

    return run


@pytest.fixture
def examples():
    return ROOT / "examples"
