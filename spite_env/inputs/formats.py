"""Checks stored JSON against a pydantic model, and words what is wrong with it."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, StrictInt, ValidationError

from spite_env.errors import InputError, brief, suggestion
from spite_env.inputs.checks import scalar
from spite_env.inputs.files import ENVIRONMENT, check_version
from spite_env.inputs.numerals import as_whole_number

# Also as other tools write it, 3.0 or "3", but never true or false.
Whole = Annotated[StrictInt, BeforeValidator(lambda value: as_whole_number(scalar(value)))]


def _check_environment(name: object) -> object:
    if name != ENVIRONMENT:
        raise InputError(f"it is for {brief(name)}, not {ENVIRONMENT}")
    return name


Environment = Annotated[str, BeforeValidator(_check_environment)]


class Format(BaseModel):
    """The fields of a stored file. A file without a version has the first."""

    model_config = ConfigDict(defer_build=True, arbitrary_types_allowed=True)
    what: ClassVar[str]  # As messages call such a file.
    newest_version: ClassVar[int] = 1

    version: Whole = 1

    @classmethod
    def parse(cls, content: object, context: Any = None) -> Self:
        """`context` is for the validators."""
        if not isinstance(content, Mapping):
            raise InputError(f"the {cls.what} must be a JSON object, not {brief(content)}")
        check_version(cls.what, content.get("version", 1), cls.newest_version)
        try:
            return cls.model_validate(content, context=context)
        except ValidationError as error:
            # A misspelt key explains a missing one.
            first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
            raise InputError(cls._explain(first)) from None

    @classmethod
    def _explain(cls, error: Any) -> str:
        *above, key = error["loc"] or [""]
        holder = ".".join(map(str, above)) or f"the {cls.what}"
        place = ".".join(map(str, error["loc"]))
        if error["type"] == "missing":
            return f"{holder} lacks {key!r}"
        if error["type"] in ("extra_forbidden", "invalid_key"):
            schema = cls.model_json_schema()
            parts = schema.get("$defs", {}).values() if above else [schema]
            known = [name for part in parts for name in part.get("properties", ())]
            return f"unknown key {brief(key)} in {holder}: {suggestion(key, known)}"
        if cause := (context := error.get("ctx", {})).get("error"):
            return f"in {place}, {cause}" if place else str(cause)
        if error["type"] in ("too_short", "too_long"):
            limit = f"at least {context['min_length']}" if "min_length" in context else ""
            limit = limit or f"at most {context['max_length']}"
            return f"{place} should have {limit} items, not {context['actual_length']}"
        expected = error["msg"].removeprefix("Input ").partition(", unable to")[0]
        expected = re.sub("a (valid )?dictionary.*", "a JSON object", expected)  # Not our class.
        return f"{place} {expected}, not {brief(error['input'])}"
