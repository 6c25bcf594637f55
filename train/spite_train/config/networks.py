"""The keys that name and shape a network."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import (
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
)

from spite_agents.networks.architecture import ACTIVATIONS, SHIPPED
from spite_agents.user_code.code import check_spec
from spite_agents.user_code.scripts import spec_of
from spite_env.errors import InputError, brief, suggestion
from spite_train.config.section import Section

Width = Annotated[int, Field(ge=1, le=4096)]


def read_network(name: Any) -> str | None:
    """A shipped network by its name, or a user's by its spec. Either may be given as its class."""
    if name is None:
        return None
    name = name if isinstance(name, str) else spec_of(name)
    bare = re.sub(r"^spite_agents\.(networks|ppo)[\w.]*:", "", name.strip())
    if ":" in bare or bare.endswith(".py"):
        return check_spec(bare)
    return _one_of(SHIPPED, bare, f"it is one of {', '.join(SHIPPED)}, or my_file.py:Name")


def read_function(given: Any) -> str | None:
    return (
        given if given is None else check_spec(given if isinstance(given, str) else spec_of(given))
    )


def _one_of(names: Iterable[str], given: Any, otherwise: str | None = None) -> str:
    """Python's spelling of a name, however its case, underscores and module were written."""
    by_key = {name.lower(): name for name in names}
    key = str(given).strip().rpartition(".")[2].replace("_", "").replace("-", "").lower()
    if key not in by_key:
        advice = suggestion(given, by_key.values(), *filter(None, [otherwise]))
        raise InputError(f"unknown name {brief(given)}: {advice}")
    return by_key[key]


def _read_options(options: Any) -> dict[str, Any]:
    if not isinstance(options, Mapping | None):
        raise InputError(f"expected a section of `key: value` lines, not {brief(options)}")
    try:
        return json.loads(json.dumps(options or {}, allow_nan=False))
    except (TypeError, ValueError):
        raise InputError(f"options are saved as JSON, which cannot hold {brief(options)}") from None


def name_among(*names: str) -> PlainValidator:
    return PlainValidator(lambda given: given if given is None else _one_of(names, given))


class ShippedOptions(Section):
    activation: Annotated[str, name_among(*ACTIVATIONS)] = "ReLU"
    full_state: bool = False
    memory: Width = 32


class SplitWidths(Section):
    """The hidden layers of the policy, and those of the value."""

    pi: tuple[Width, ...] = Field(max_length=8)
    vf: tuple[Width, ...] = Field(max_length=8)


class _Widths(Section):
    net_arch: tuple[Width, ...] = Field(min_length=1, max_length=8)


def _read_widths(value: Any) -> tuple[int, ...] | SplitWidths:
    """Not as a union, whose errors would tell of both forms."""
    if isinstance(value, Mapping | SplitWidths):
        return SplitWidths.model_validate(value)
    try:
        return _Widths(net_arch=value).net_arch
    except ValidationError as errors:
        own = [error | {"loc": error["loc"][1:]} for error in errors.errors()]
        raise ValidationError.from_exception_data(errors.title, own) from None  # type: ignore[arg-type]


Options = Annotated[dict[str, Any], PlainValidator(_read_options)]
NetArch = Annotated[
    tuple[int, ...] | SplitWidths,
    PlainValidator(_read_widths),
    PlainSerializer(lambda x: x.model_dump(mode="json") if isinstance(x, Section) else list(x)),
]
