"""Text as search sees it: without case or accents, and in words even where it has no spaces."""

import re
import unicodedata

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\uf900-\ufaff\U00020000-\U000323af"
)
_EMOJI = "\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
# Indic vowel signs are part of a word, though \w leaves them out.
_SPACED_WORD = rf"(?:(?![{_UNSPACED}])[^\W_]|[\u0900-\u0963\u0966-\u0dff])+"
_runs = re.compile(rf"([{_UNSPACED}]+)|{_SPACED_WORD}|[{_EMOJI}]").finditer
_ASCII_GAPS = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_accents = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u0652\ufe0f]")
_GAPS_WITHIN_LINES = _ASCII_GAPS[:10] + b"\n" + _ASCII_GAPS[11:]
_hump = re.compile(r"([A-Z])(?<=[a-z].)")
_has_hump = _hump.search
_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _accents.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_STROKES)


def is_plain(text: str) -> bool:
    """Only humps and unspaced scripts make the words indexed differ from those asked for."""
    return text.isascii() and not _has_hump(text)


def words_of(text: str) -> list[str]:
    """The words to index. `usesDatabase` gives itself and its parts; 数据库 gives its characters
    and their pairs."""
    if _has_hump(text):
        text += " " + _part_at_humps(text)
    folded = fold(text)
    if folded.isascii():
        return _ascii_words(folded)
    words: list[str] = []
    for run in _runs(folded):
        words += [*run[0], *_pairs(run[0])] if run[1] else [run[0]]
    return words


def words_of_each(texts: list[str]) -> list[str]:
    """The `words_of` each text, separated by spaces. Lines of ASCII are split all at once."""
    lines = [text if text.isascii() and "\n" not in text else "" for text in texts]
    joined = "\n".join(lines)
    whole, parted = (
        each.lower().encode().translate(_GAPS_WITHIN_LINES).decode().split("\n")
        for each in (joined, _part_at_humps(joined))
    )
    return [
        (words if words == parts else f"{words} {parts}") or " ".join(words_of(text))
        for text, words, parts in zip(texts, whole, parted, strict=False)
    ]


def _part_at_humps(text: str) -> str:
    pieces = _hump.split(text)
    pieces[1::2] = map(" ".__add__, pieces[1::2])
    return "".join(pieces)


def query_words(query: str) -> tuple[list[str], list[str]]:
    """The words that a text must have to answer `query`, and the unspaced runs that it must
    contain whole."""
    folded = fold(query)
    if folded.isascii():
        return list(dict.fromkeys(_ascii_words(folded))), []
    words = []
    phrases = []
    for run in _runs(folded):
        if run[1] and len(run[0]) > 2:
            phrases.append(run[0])
        words += _pairs(run[0]) if run[1] and len(run[0]) > 1 else [run[0]]
    return list(dict.fromkeys(words)), phrases


def _ascii_words(folded: str) -> list[str]:
    return folded.encode().translate(_ASCII_GAPS).decode().split()


def _pairs(run: str) -> list[str]:
    return [run[place : place + 2] for place in range(len(run) - 1)]
