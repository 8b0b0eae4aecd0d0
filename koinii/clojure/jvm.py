"""Starting the process's one JVM, and finding Clojure's functions in it."""

import atexit
import faulthandler
import gc
import os
import threading
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from contexts.errors import KoiniiError

CLOJURE_CLASSPATH = "KOINII_CLOJURE_CLASSPATH"
VAELII_CLASSPATH = "KOINII_VAELII_CLASSPATH"

_DEBIAN_JAR = "/usr/share/java/clojure.jar"
_NAMESPACES = Path(__file__).parent / "namespaces"
_OPTIONS = (
    "-Xrs",  # Ctrl-C and SIGTERM stay Python's.
    "-Dfile.encoding=UTF-8",
    "--enable-native-access=ALL-UNNAMED",
)

_starting = threading.RLock()
_this_thread = threading.local()


def start() -> None:
    """Make Clojure usable from this thread. Whatever needs it calls this."""
    if getattr(_this_thread, "process", None) == os.getpid():
        return
    with _starting:
        loader, process = _clojure_loader()
        if process != os.getpid():
            raise KoiniiError(
                "no-java",
                "Java was started before this process was forked, and cannot run here; spawn "
                "worker processes, or use one worker.",
            )
        # A thread that Python made has no class loader, and `require` would find nothing.
        java_class("java.lang.Thread").currentThread().setContextClassLoader(loader)
    _this_thread.process = process


@cache
def java_class(name: str) -> Any:
    return _jpype().JClass(name)


def java_function(function: Any) -> Any:
    """A Python function of one argument as a `java.util.function.Function`."""
    start()
    return _jpype().JProxy("java.util.function.Function", dict={"apply": function})


def own(name: str) -> Any:
    """The var of this name, such as "koinii.wire/encode", from the namespaces that we ship."""
    start()
    return _own(name)


def classpath(variable: str) -> list[str]:
    """The entries of a classpath variable. One that is set must name something."""
    entries = [entry for entry in os.environ.get(variable, "").split(os.pathsep) if entry]
    if entries and not any(os.path.exists(entry.removesuffix("*") or ".") for entry in entries):
        raise KoiniiError(
            "no-vaelii" if variable == VAELII_CLASSPATH else "no-clojure",
            f"Nothing that {variable} names exists; list jars and folders, with "
            f"'{os.pathsep}' between them.",
        )
    return entries


@cache
def _own(name: str) -> Any:
    namespace, function = name.split("/")
    with _starting:
        _load(namespace)
    return java_class("clojure.java.api.Clojure").var(namespace, function)


_LOADED_FIRST = {
    "koinii.wire": (),
    "koinii.core": ("koinii.wire",),
    "koinii.speech-acts": ("koinii.wire",),
    "koinii.host": ("koinii.wire", "koinii.core", "koinii.speech-acts"),
    "koinii.vaelii": ("koinii.host",),
}


@cache
def _load(namespace: str) -> None:
    """By path, since a JVM that the program started itself lacks our folder on its classpath."""
    for needed in _LOADED_FIRST[namespace]:
        _load(needed)
    path = _NAMESPACES / f"{namespace.replace('.', '/').replace('-', '_')}.clj"
    java_class("clojure.java.api.Clojure").var("clojure.core", "load-file").invoke(str(path))


@cache
def _clojure_loader() -> tuple[Any, int]:
    """The class loader, and the process that the JVM lives in."""
    jpype = _jpype()
    if not jpype.isJVMStarted():
        _start_jvm(jpype)
    loader = java_class("java.lang.ClassLoader").getSystemClassLoader()
    if loader.getResource("clojure/lang/RT.class") is None:
        raise _no_clojure()
    return loader, os.getpid()


def _start_jvm(jpype: Any) -> None:
    clojure = classpath(CLOJURE_CLASSPATH) or [_DEBIAN_JAR] * os.path.exists(_DEBIAN_JAR)
    # Vaelii's comes first, since it brings the version of Clojure that it needs.
    entries = classpath(VAELII_CLASSPATH) + clojure
    if not entries:
        raise _no_clojure()
    # The JVM handles its own SIGSEGVs, and dies if faulthandler later takes that signal back.
    faulthandler.disable()
    try:
        jpype.startJVM(*_OPTIONS, classpath=entries, ignoreUnrecognized=True, interrupt=True)
    except (ValueError, OSError, RuntimeError) as error:
        raise KoiniiError(
            "no-java",
            f"Java did not start: {str(error).rstrip('. ')}. Install a JDK, 17 or later (on "
            "Debian, apt install default-jre-headless), or set JAVA_HOME to one.",
        ) from None
    # Otherwise exit waits a minute for the idle threads that `future` and `pmap` leave.
    jpype.config.destroy_jvm = False
    atexit.register(_uncouple_collectors)


def _uncouple_collectors() -> None:
    """Python's last collection would start Java's, which calls back and aborts a dying process."""
    gc.callbacks[:] = [each for each in gc.callbacks if getattr(each, "__module__", "") != "_jpype"]


def _jpype() -> Any:
    try:
        import_module("jpype.config")
        return import_module("jpype")
    except ImportError:
        raise KoiniiError(
            "no-java",
            "Calling Java needs JPype; install Koinii with its clojure extra, or pip install "
            "jpype1.",
        ) from None


def _no_clojure() -> KoiniiError:
    return KoiniiError(
        "no-clojure",
        "Clojure is not on Java's classpath. Install it (on Debian, apt install clojure), or set "
        f"{CLOJURE_CLASSPATH} to its jars, as `clojure -Spath` prints them, and start again.",
    )
