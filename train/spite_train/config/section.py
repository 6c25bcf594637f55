"""The base of every part of a config, which reads values as people write them."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, model_validator

from spite_env.errors import InputError, brief, suggestion
from spite_env.inputs.numerals import as_number, as_whole_number

# What other libraries' configs call our keys.
_OTHER_NAMES = {
    **dict.fromkeys(["n_timesteps", "total_timesteps", "timesteps"], "total_steps"),
    "policy_kwargs": "ppo.net_arch, or sb3.policy_kwargs with algorithm: sb3",
    "features_extractor_class": "ppo.network, with algorithm: ppo",
}
_TOP_KEYS = "total_steps", "seed", "device", "threads", "start_from"


class KeyProblem(InputError):
    """A fault that a section's own check finds, with the keys that lead from there to it."""

    def __init__(self, message: str, *keys: object) -> None:
        super().__init__(message)
        self.keys = keys


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _read_as_written(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        values = {}
        for key, value in given.items():
            if key not in cls.model_fields:
                raise KeyProblem(f"unknown key: {cls._advice_on(key)}", key)
            kinds = list(_kinds(cls.model_fields[key].annotation))
            is_section = any(isinstance(kind, type) and issubclass(kind, Section) for kind in kinds)
            if value is not None or not is_section:  # An empty section is its defaults.
                values[key] = _as_meant(key, value, kinds)
        return values

    @classmethod
    def _advice_on(cls, key: Any) -> str:
        if key in _OTHER_NAMES or key in _TOP_KEYS:
            meant = _OTHER_NAMES.get(key, key)
            return f"did you mean {meant}{', at the top level' * (meant in _TOP_KEYS)}?"
        homes = [
            f"{name}.{key}"
            for name, field in cls.model_fields.items()
            if isinstance(field.default, Section) and key in type(field.default).model_fields
        ]
        return f"did you mean {' or '.join(homes)}?" if homes else suggestion(key, cls.model_fields)


def _kinds(annotation: Any) -> Iterator[Any]:
    """Every type that an annotation mentions."""
    yield get_origin(annotation) or annotation
    for argument in get_args(annotation):
        yield from [type(argument)] if get_origin(annotation) is Literal else _kinds(argument)


def _as_meant(key: str, value: Any, kinds: list[Any]) -> Any:
    if isinstance(value, list | tuple):
        return [_as_meant(key, each, [k for k in kinds if k is not tuple]) for each in value]
    if tuple in kinds and isinstance(value, str | int):
        return _as_meant(key, [value], kinds)
    if isinstance(value, bool) and bool not in kinds:
        raise KeyProblem(f"this is not a switch, so it cannot be {brief(value).lower()}", key)
    if isinstance(value, str) and Literal in kinds:
        value = value.strip().lower()
    if isinstance(value, str | float) and (int in kinds or float in kinds) and dict not in kinds:
        try:
            value = as_number(value) if isinstance(value, str) else value
            value = as_whole_number(value) if int in kinds and _is_exact(value) else value
        except InputError as error:
            raise KeyProblem(str(error), key) from None
    if int in kinds and not _is_exact(value):
        raise KeyProblem("a whole number this large must be written in full", key)
    return value


def _is_exact(value: Any) -> bool:
    """Other readers of the same file would round a larger float."""
    return not (isinstance(value, float) and abs(value) > 2**53)
