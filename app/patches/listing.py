"""A patch in full, beyond what `fetch` has room for."""

from app.core.actors import Scope
from app.core.arguments import PageArgs
from app.core.catalogue import operation
from app.core.replies import Reply, page
from app.db.transactions import Reading
from app.patches.diffs import MAX_FILES, ReadDiff, patch_to_read
from app.patches.rules.reading import describe_patch, list_files


class GetPatch(ReadDiff, PageArgs):
    pass


@operation(Scope.READ, "GET /tasks/{id}/patch", tool=False)
def get_patch(r: Reading, args: GetPatch) -> Reply:
    """Every file of a task's latest patch, in pages. `GET /tasks/{id}/diff` gives the diff itself, as text."""
    patch = patch_to_read(r, args)
    (first,) = args.after(int) or (0,)
    first = min(max(first, 0), MAX_FILES)
    files = list(enumerate(list_files(r, patch, args.view, first, args.limit + 1), first + 1))
    described = {name: value for name, value in describe_patch(patch).items() if not isinstance(value, list)}
    return described | page("files", files, args.limit, lambda each: each[1], lambda each: each[0])
