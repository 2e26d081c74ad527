"""From what a person typed to queries of the word index."""

import re

from app.db.search_index import Place, lexeme
from app.db.transactions import Reading
from app.db.words import LONGEST_WORD, VERSION, fold, is_unspaced, words

_VERSION = re.compile(rf"(?:\bv|(?<![\w.]))({VERSION})(?!\.?\w)")
_WITHOUT_STOP_WORDS = "SELECT w FROM unnest(%(terms)s::text[]) w WHERE ts_lexize('english_stem', w) <> '{}'"
_PLURALS = (("ies", "y"), ("es", ""), ("s", ""))


def terms_of(r: Reading, query: str) -> list[str]:
    """The words that must all match. In "how do we deploy", that is only "deploy"."""
    folded = fold(query)
    terms = words(_VERSION.sub(" ", folded)) + [version[:LONGEST_WORD] for version in _VERSION.findall(folded)]
    if len(terms) > 1:
        kept = r.values(str, _WITHOUT_STOP_WORDS, terms=terms)
        # What is left of "IT-4" or "to do 2" would match far too much.
        return kept if any(not term.isdigit() for term in kept) else terms
    return terms


def query_for(r: Reading, term: str, *places: Place) -> str:
    """A tsquery for the term in any of those places."""
    return " | ".join(lexeme(r, place, form) for place in places for form in _forms(term))


def query_for_all(r: Reading, terms: list[str], *places: Place) -> str:
    return " & ".join(f"({query_for(r, term, *places)})" for term in terms)


def _forms(term: str) -> list[str]:
    """A term matches the words that it begins, and its singular. One letter, or a small number, begins too many."""
    if "." in term:  # 2.1 begins 2.1.4, but not 2.10.
        return [term, f"{term}.:*"]
    whole = len(term) < (4 if term.isdigit() else 2) and not is_unspaced(term)
    endings = _PLURALS if len(term) > 3 else ()
    singulars = [term.removesuffix(plural) + singular for plural, singular in endings if term.endswith(plural)]
    return [term if whole else f"{term}:*", *(each for each in singulars if len(each) > 2)]
