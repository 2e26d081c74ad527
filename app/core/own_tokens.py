"""Finding Dibs's own tokens in text. The client uses this too, so it imports only the standard library."""

import re

REMOVED = "[secret removed]"

# A lease token's `lt_` must begin a word, unlike that of `result_`. It may follow `\n`, `%3D` or a colour code.
_NOT_IN_A_WORD = r"(?:(?<![A-Za-z]lt)|(?<=\\[nrt]lt)|(?<=%[0-9A-F]{2}lt)|(?<=[\[;][0-9]mlt)|(?<=[\[;][0-9]{2}mlt))"
# Markdown writes an underscore as `\_`.
OWN_TOKEN = re.compile(
    r"dibs\\?_(?:[a-z]{1,12}\\?_)?[0-9a-f]{48}"  # A bearer or refresh token.
    rf"|lt{_NOT_IN_A_WORD}\\?_[0-9a-f]{{40}}"  # A lease token.
    r"|whsec\\?_[A-Za-z0-9+/]{43}="  # A webhook's signing secret.
    r"|/(?:welcome|sign-in|reset|join)/[0-9a-f]{48}(?![0-9a-f])"  # A one-time link.
    r"|dibs_[0-9a-f]{8}(?:_[0-9]{1,5})?=(?:[0-9a-f]{32}\.)?[0-9a-f]{48}"  # A sign-in cookie.
)


def without_own_tokens(text: str) -> str:
    """Whoever can read a text would otherwise gain what a token in it allows."""
    return OWN_TOKEN.sub(REMOVED, text)
