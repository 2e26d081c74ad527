"""Text that looks like something other than what it is."""

import re
import unicodedata

# Unicode counts these as letters, but they are drawn as nothing.
_BLANK_LETTERS = "\N{HANGUL CHOSEONG FILLER}\N{HANGUL JUNGSEONG FILLER}"
_DRAWN_ALIKE = str.maketrans("01i", "oll")
# Control characters, direction overrides, zero-width characters, tags and the selectors that can carry a hidden
# message. Joiners and direction marks are left out, since emoji and several scripts need them.
_HIDDEN = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u206f\ufeff\U000e0000-\U000e01ef]|\r(?!\n)"
)


def look_key(text: str) -> str:
    """Equal for texts that differ only in case, accents, spacing, punctuation or invisible characters."""
    plain = unicodedata.normalize("NFKD", text).casefold()
    return "".join(each for each in plain if each.isalnum() and each not in _BLANK_LETTERS)


def visible_key(text: str) -> str:
    """As `look_key`, but "Maße" and "Masse" differ, and so do "C" and "C++"."""
    plain = unicodedata.normalize("NFKC", text).lower()
    return "".join(each for each in plain if unicodedata.category(each)[0] not in "CMZ" and each not in _BLANK_LETTERS)


def could_pass_for(text: str, real: str) -> bool:
    """For two keys. Many scripts have letters that are drawn like Latin ones, so any of theirs could be one."""
    if len(text) != len(real):
        return False
    scripts = {unicodedata.name(each, "").partition(" ")[0] for each in text if each.isalpha()}
    is_disguised = len(scripts) > 1 or scripts == {"LATIN"}  # A word wholly of another script is just a word.
    return all(
        one.translate(_DRAWN_ALIKE) == other.translate(_DRAWN_ALIKE) or (is_disguised and not one.isascii())
        for one, other in zip(text, real, strict=True)
    )


def with_nothing_hidden(text: str) -> str:
    """A model reads characters that a person cannot see, so each becomes a visible mark."""
    return _HIDDEN.sub("\N{REPLACEMENT CHARACTER}", text)
