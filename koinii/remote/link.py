"""The connection to a server: sending a request, and sending it again until it is answered."""

import asyncio
import json
import random
import re
import ssl
import time
from typing import Any, TypeVar

import httpx

from contexts.errors import KoiniiError
from koinii.remote.plans import Plan

_Result = TypeVar("_Result")
_TOKEN = re.compile(r"[!-~]{1,512}")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_WORTH_REPEATING = (429, 502, 503, 504)
_NEVER_ARRIVED = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 1.0


class Link:
    def __init__(self, url: str, token: str | None, timeout: float, *, asynchronous: bool) -> None:
        address = _address(url)
        token = token.strip() if isinstance(token, str) else ""
        if not _TOKEN.fullmatch(token):
            raise KoiniiError(
                "unauthorized",
                "A server needs a token as `koinii token create` printed it; pass it, or set "
                "KOINII_TOKEN.",
            )
        self.url, self.timeout = str(address).rstrip("/"), timeout
        self.asynchronous = asynchronous
        secure = address.scheme == "https"
        self._client: Any = (httpx.AsyncClient if asynchronous else httpx.Client)(
            headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
            timeout=max(timeout, 1.0),
            follow_redirects=False,
            verify=ssl.create_default_context() if secure else False,
            # A proxy named in the environment could read a token that TLS does not cover.
            trust_env=secure and address.host not in _LOOPBACK,
        )

    @property
    def closed(self) -> bool:
        return bool(self._client.is_closed)

    def close(self) -> Any:
        return self._client.aclose() if self.asynchronous else self._client.close()

    def carry_out(self, plan: Plan[_Result]) -> Any:
        """Its result, or a coroutine that gives it."""
        return self._awaiting(plan) if self.asynchronous else self._blocking(plan)

    def _blocking(self, plan: Plan[_Result]) -> Any:
        outcome = None
        while not isinstance(step := _next(plan, outcome), StopIteration):
            try:
                outcome = time.sleep(step) if isinstance(step, float) else self._client.send(step)  # type: ignore[func-returns-value]
            except httpx.RequestError as failure:
                outcome = failure
        return step.value

    async def _awaiting(self, plan: Plan[_Result]) -> Any:
        outcome = None
        while not isinstance(step := _next(plan, outcome), StopIteration):
            try:
                waiting = (
                    asyncio.sleep(step) if isinstance(step, float) else self._client.send(step)
                )
                outcome = await waiting
            except httpx.RequestError as failure:
                outcome = failure
        return step.value

    def request(
        self,
        path: str,
        body: bytes | None = None,
        *,
        key: str | None = None,
        query: dict[str, Any] | None = None,
        patient: bool = True,
    ) -> Plan[httpx.Response]:
        """A POST if it has a body. A write has a `key`, which makes repeating it safe."""
        request = self._client.build_request(
            "GET" if body is None else "POST",
            self.url + path,
            content=body,
            params=query,
            headers=key and {"Idempotency-Key": key},
        )
        deadline, pause = time.monotonic() + self.timeout, _FIRST_PAUSE
        in_doubt = False
        while True:
            if self.closed:
                raise KoiniiError("closed", f"{self.url} is closed; open it again.")
            outcome = yield request
            if isinstance(outcome, httpx.Response):
                if outcome.status_code == 200:
                    return outcome
                error = self._refusal(outcome)
                if outcome.status_code not in _WORTH_REPEATING:
                    raise error
                in_doubt |= error.code in ("outcome-unknown", "bad-response")
            else:
                cause = str(outcome).rstrip(".") or type(outcome).__name__
                error = KoiniiError("unavailable", f"Cannot reach {self.url}: {cause}.")
                in_doubt |= not isinstance(outcome, _NEVER_ARRIVED)
            if not patient or time.monotonic() + pause > deadline:
                if key and in_doubt:
                    raise KoiniiError(
                        "outcome-unknown",
                        f"{self.url} did not answer a write, which may or may not have been kept; "
                        "read before making it again.",
                    )
                raise error
            yield pause * random.uniform(0.5, 1.0)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def json_of(self, response: httpx.Response) -> dict[str, Any]:
        try:
            found = json.loads(response.content)
        except ValueError:
            found = None
        if not isinstance(found, dict):
            raise self.strange(response)
        return found

    def _refusal(self, response: httpx.Response) -> KoiniiError:
        if 300 <= response.status_code < 400:
            return KoiniiError(
                "redirected",
                f"{self.url} redirects, and a token never follows; open the final URL.",
            )
        try:
            error = self.json_of(response)["error"]
            return KoiniiError(error["code"], error["message"])
        except (KoiniiError, KeyError, TypeError):
            return self.strange(response)

    def strange(self, response: httpx.Response) -> KoiniiError:
        return KoiniiError(
            "bad-response",
            f"{self.url} did not answer as Koinii does (status {response.status_code}); check "
            "the URL.",
        )


def _next(plan: Plan[_Result], outcome: Any) -> httpx.Request | float | StopIteration:
    try:
        return plan.send(outcome)
    except StopIteration as end:
        return end


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
        plain = address.host and not (address.userinfo or address.query or address.fragment)
    except (httpx.InvalidURL, UnicodeError):
        plain = False
    if not plain or (address.port or 0) > 65535:
        # Not quoted, since it may hold the token.
        raise KoiniiError(
            "bad-input", "A server's URL is http://HOST:PORT, and the token is given apart from it."
        )
    return address
