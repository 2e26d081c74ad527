"""How a page's address names its workspace: `/w/workshop-3/tasks/T-42`.

Only the number counts, so a link outlives a renaming, and `/w/3/tasks/T-42` is the same page.
"""

import re
import unicodedata

PREFIX = re.compile(r"/w/(?:[a-z0-9-]{0,60}-)?([0-9]{1,18})(?=/|\Z)")
_LONGEST_NAME = 40


def workspace_path(workspace_id: int, path: str = "", name: str = "") -> str:
    letters = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode().lower()
    words = re.findall("[a-z0-9]+", letters[:_LONGEST_NAME])
    return f"/w/{'-'.join([*words, str(workspace_id)])}{path}"
