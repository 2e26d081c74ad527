"""Which files of a diff are folded, which characters are marked, and its warnings. Pages and the CLI share these."""

import re

_GENERATED = re.compile(
    r"(?:^|/)(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|packages\.lock\.json|go(?:\.work)?\.sum"
    r"|Package\.resolved|\.terraform\.lock\.hcl)\Z"
    r"|(?:\.lock|\.lockfile|\.min\.js|\.min\.css|\.js\.map|\.css\.map|\.snap|\.pb\.go|_pb2(?:_grpc)?\.pyi?|\.g\.dart"
    r"|[._]generated\.\w+|\.gen\.\w+)\Z"
    r"|(?:^|/)(?:node_modules|__generated__)/"
)

_JOINERS = "\u200c\u200d\ufe0f"
# Characters that are drawn as nothing, pass for a space, or reorder the text around them. One joiner after a character
# that is not ASCII is left alone, since emoji and several scripts need it.
INVISIBLE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\xa0\xad\u034f\u061c\u115f\u1160\u1680\u17b4\u17b5\u180b-\u180f\u2000-\u200b\u200e\u200f"
    "\u2028-\u202f\u205f-\u206f\u2800\u3164\ufe00-\ufe0e\ufeff\uffa0\ufff9-\ufffb\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff]"
    f"|(?<![^\x00-\x7f{_JOINERS}])(?!(?<=\ufe0f)\u200d)[{_JOINERS}]"
)


def is_generated(path: str) -> bool:
    """Only by its name. A mark inside a file, or in .gitattributes, would let a patch fold itself away."""
    return _GENERATED.search(path) is not None


def code_point(character: str) -> str:
    return f"U+{ord(character):04X}"


def gaps(*, cut: int, binary: int, unlisted: int, uncommitted: int) -> list[str]:
    """Why a diff is not the whole of the work, from the number of files of each kind."""
    kinds = (
        (cut, "file is too long to show whole", "files are too long to show whole"),
        (unlisted, "more file changed, and is not listed", "more files changed, and are not listed"),
        (binary, "binary file is only named", "binary files are only named"),
        (uncommitted, "file was left uncommitted", "files were left uncommitted"),
    )
    return [f"{count:,} {one if count == 1 else many}." for count, one, many in kinds if count]
