"""The checks that a task may ask for."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from app.core.arguments import Args, text

Phrase = Annotated[str, text(1000)]
Phrases = Phrase | Annotated[list[Phrase], Field(min_length=1, max_length=20)]

# For each type: the fields that it needs one of each group of, and the fields that it may have.
_SHAPES = {
    "http": ([{"url"}], {"url", "status", "contains"}),
    "citation": ([{"url"}, {"quote"}], {"url", "quote"}),
    "string_check": ([{"contains", "absent"}], {"contains", "absent"}),
    "human_checklist": ([{"items"}], {"items"}),
}


class Check(Args):
    type: Literal["http", "citation", "string_check", "human_checklist"]
    url: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)] | None = None
    status: int | None = Field(None, ge=100, le=599)
    contains: Phrases | None = None
    absent: Phrases | None = None
    quote: Phrase | None = None
    items: list[Phrase] | None = Field(None, min_length=1, max_length=30)

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        needs, allowed = _SHAPES[self.type]
        given = self.model_fields_set - {"type"}
        for group in needs:
            if not given & group:
                raise ValueError(f"a check of type {self.type} needs {' or '.join(sorted(group))}")
        if extra := given - allowed:
            raise ValueError(f"a check of type {self.type} takes no {min(extra)}")
        if self.url is not None and not self.url.lower().startswith(("http://", "https://")):
            raise ValueError("url must begin with http:// or https://")
        return self
