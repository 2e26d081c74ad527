"""Text as the words that search compares: without case or accents, and in pairs where a script has no spaces."""

import re
import unicodedata

LONGEST_WORD = 40

# Accents, and the vowel points of Hebrew and Arabic. Other scripts' marks are letters in all but name.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670\u00ad]")
_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})
# Thai, Lao, Burmese, Khmer, kana, Han and Hangul.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3"
    "\U00020000-\U0003134f"
)
_INDIC = "\u0900-\u0963\u0966-\u0dff"
_RUN = re.compile(f"([{_UNSPACED}]+)|((?:[^\\W_{_UNSPACED}]|[{_INDIC}])+)")
_ASCII_WORD = re.compile("[a-z0-9]+")
_LOWER, _UPPER = "a-zß-öø-ÿα-ωа-яё", "A-ZÀ-ÖØ-ÞΑ-ΩА-ЯЁ"
# The rest of a word from where a part begins: the Banner of SaleBanner, the Server of HTTPServer, the 256 of sha256.
_PART = re.compile(
    f"(?:(?<=[{_LOWER}0-9])(?=[{_UPPER}])|(?<=[{_UPPER}])(?=[{_UPPER}][{_LOWER}])"
    f"|(?<=[{_LOWER}{_UPPER}])(?=[0-9]+\\b))(?=([^\\W_]{{1,{LONGEST_WORD}}}))"
)
VERSION = r"[0-9]+(?:\.[0-9]+)+"
_VERSION = re.compile(f"(?<![0-9]){VERSION}")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_STROKES)


def words(text: str, *, indexing: bool = False) -> list[str]:
    """Each once, in order. An index also gets the parts of words, versions whole, and a run's last character."""
    if indexing:
        text = " ".join([text, *_PART.findall(text)])
    folded = fold(text)
    if folded.isascii():
        found = _ASCII_WORD.findall(folded)
    else:
        found = []
        for run, word in _RUN.findall(folded):
            pairs = len(run) if indexing else max(1, len(run) - 1)
            found += [word] if word else [run[start : start + 2] for start in range(pairs)]
    if indexing:
        found += _VERSION.findall(folded)
    return list(dict.fromkeys(word[:LONGEST_WORD] for word in found))


def is_unspaced(word: str) -> bool:
    return bool(_IS_UNSPACED.match(word))
