"""The one exception that every refusal uses."""


class KoiniiError(Exception):
    """A refusal. `code` is stable for programs; the message names the cause and the cure."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


def damaged(what: str, how: object) -> KoiniiError:
    return KoiniiError(
        "damaged",
        f"{what} is damaged ({excerpt(how).rstrip('.')}); run `koinii check`, or restore a backup.",
    )


def excerpt(text: object, width: int = 80) -> str:
    """`text` cut short enough to quote in a message."""
    whole = str(text)
    return whole if len(whole) <= width else whole[: width - 1] + "…"
