import re
from pathlib import Path

import kip_bridge
import koinii
from kip_bridge.errors import ERRORS, KipError


def test_an_error_is_a_koinii_error_with_a_cure():
    error = KipError("VersionConflict", "Stale.", plane="attributes")
    assert isinstance(error, koinii.KoiniiError)
    assert error.to_wire() == {
        "code": "VersionConflict",
        "category": "transaction",
        "message": "Stale.",
        "hint": ERRORS["VersionConflict"].hint,
        "retry": {"class": "requires_refresh"},
        "details": {"plane": "attributes"},
    }


def test_every_code_that_is_raised_is_registered():
    source = "".join(path.read_text() for path in Path(kip_bridge.__file__).parent.rglob("*.py"))
    assert set(re.findall(r'KipError\(\s*"(\w+)"', source)) <= ERRORS.keys()


def test_every_registered_error_fits_the_response_schema(fits_schema):
    for code in ERRORS:
        error = KipError(code, "Because.").to_wire()
        fits_schema("response", {"kip": "2.0", "status": "failed", "results": [], "error": error})


def test_a_busy_store_may_be_retried():
    assert KipError.of(koinii.KoiniiError("busy", "Wait.")).retry == "safe_same_request"
