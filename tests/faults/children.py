"""Running part of a test in a forked child, which may change its user or its limits."""

import os
import pickle
import traceback


def in_child(work):
    """What `work()` returns there. If it raises, the test fails with its traceback."""
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            try:
                outcome = True, work()
            except BaseException:
                outcome = False, traceback.format_exc()
            with open(writing, "wb") as pipe:
                pickle.dump(outcome, pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        said = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status == 0, f"the child ended with {status}"
    returned, result = pickle.loads(said)
    assert returned, result
    return result
