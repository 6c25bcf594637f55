"""The base of every part of a config, and the types that read values as people write them."""

import functools
from collections.abc import Mapping
from numbers import Real
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from spite_env import InputError
from spite_env.inputs import as_number, as_whole_number, suggestion

_TOP_KEYS = {key: key for key in ("total_steps", "seed", "device", "threads", "start_from")}
_TOP_KEYS |= dict.fromkeys(["n_timesteps", "total_timesteps", "timesteps"], "total_steps")


def _read_number(value: Any) -> Any:
    """pydantic alone would take `true` for 1, and not say what is wrong with "0,001"."""
    if isinstance(value, bool):
        raise InputError("expected a number")
    return as_number(value) if isinstance(value, str) else value


def read_integer(value: Any) -> Any:
    """pydantic alone would take `500.000` for 500, and refuse "2e6"."""
    number = _read_number(value)
    if isinstance(number, float) and abs(number) > 2**53:  # Other readers would round it.
        raise InputError("a whole number this large must be written in full")
    return as_whole_number(number)


ANY_CASE = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
ONE_OR_MORE = BeforeValidator(lambda given: [given] if isinstance(given, str | Real) else given)
Number = Annotated[float, BeforeValidator(_read_number)]
Integer = Annotated[int, BeforeValidator(read_integer)]
Share = Annotated[Number, Field(ge=0, le=1)]


class KeyProblem(InputError):
    """A fault that a section's own check finds, with the keys that lead from there to it."""

    def __init__(self, message: str, *keys: object) -> None:
        super().__init__(message)
        self.keys = keys


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
    other_names: ClassVar[dict[str, str]] = {}  # Other libraries' keys, and what we call each.
    retired_keys: ClassVar[tuple[str, ...]] = ()  # Stored configs may still hold them.

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        for key in given:
            if key not in (*cls.model_fields, *cls.retired_keys):
                raise KeyProblem(f"unknown key: {cls._advice_on(key)}", key)
        sections = cls.sections()  # An empty one is its defaults.
        return {key: each for key, each in given.items() if each is not None or key not in sections}

    def with_defaults(self, defaults: Mapping[str, Any]) -> Self:
        """These values for the keys that were left out, which still count as left out."""
        changes = {
            key: getattr(self, key).with_defaults(value) if key in self.sections() else value
            for key, value in defaults.items()
            if key in self.sections() or key not in self.model_fields_set
        }
        changed = self.model_copy(update=changes)
        changed.model_fields_set.intersection_update(self.model_fields_set)
        return changed

    @classmethod
    def sections(cls) -> dict[str, "type[Section]"]:
        kinds = {key: type(field.default) for key, field in cls.model_fields.items()}
        return {key: kind for key, kind in kinds.items() if issubclass(kind, Section)}

    @classmethod
    def default_of(cls, dotted_key: str, **given: Any) -> object:
        start: object = cls(**given)
        return functools.reduce(lambda x, key: getattr(x, key, None), dotted_key.split("."), start)

    @classmethod
    def _advice_on(cls, key: Any) -> str:
        if key in _TOP_KEYS:
            return f"did you mean {_TOP_KEYS[key]}, at the top level?"
        homes = [f"{name}.{key}" for name, own in cls.sections().items() if key in own.model_fields]
        meant = cls.other_names.get(key) or " or ".join(homes)
        return f"did you mean {meant}?" if meant else suggestion(key, cls.model_fields)
