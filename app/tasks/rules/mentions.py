"""Finding `@name` in a text."""

import re
from collections import Counter
from collections.abc import Mapping

from app.core.names import name_key

# A decorator or a package in code names nobody.
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)


def mentioned(text: str | None, names: Mapping[str, str]) -> set[str]:
    """The ids in `names` that the text mentions, by a whole name or by a first name that nobody shares."""
    if not text or "@" not in text or not names:
        return set()
    whole = {person: " ".join(name_key(name).split()) for person, name in names.items()}
    first_names = Counter(name.partition(" ")[0] for name in whole.values())
    spellings = {(name, person) for person, name in whole.items()} | {
        (first, person) for person, name in whole.items() if first_names[first := name.partition(" ")[0]] == 1
    }
    longest_first = sorted({spelling for spelling, _ in spellings if spelling}, key=len, reverse=True)
    # Not within an email address or a path, nor at the start of a longer word such as `@ada-bot` or `@ada/tools`.
    pattern = rf"(?<![\w@/.+-])@({'|'.join(map(re.escape, longest_first))})(?![\w@]|[-/.]\w)"
    found = set(re.findall(pattern, name_key(_CODE.sub(" ", text))))
    return {person for spelling, person in spellings if spelling in found}
