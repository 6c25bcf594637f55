"""`llm:MODEL@URL`, with its options."""

import os
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from spite_agents.language.agent import MAX_ATTEMPTS, MAX_CONCURRENCY, LanguageModel
from spite_agents.language.completion import MAX_TOKENS
from spite_agents.language.server import KEY_VARIABLE, Server
from spite_env import InputError
from spite_env.inputs import (
    as_number,
    as_whole_number,
    check_integer,
    closest,
)

FORM = "write llm:MODEL@URL, such as llm:my-model@http://localhost:8000/v1"
# `llm:name` is left to a module of that name.
_IS_A_SPEC = re.compile(r"\s*llm:(?![\w.]+$)", re.IGNORECASE)
_PARTS = re.compile(r"\s*llm:(.+?)@(https?://[^,]*)(.*)", re.IGNORECASE | re.DOTALL)

_Reader = Callable[[str, str], Any]


def _whole(low: int, high: int) -> _Reader:
    return lambda name, written: check_integer(name, as_whole_number(written), low, high)


def _real(low: float, high: float) -> _Reader:
    def read(name: str, written: str) -> float:
        number = as_number(written)
        if isinstance(number, str) or not low <= number <= high:
            raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {written!r}")
        return float(number)

    return read


def _word(name: str, written: str) -> str:
    if not written:
        raise InputError(f"{name} needs a value, as in {name}=VALUE")
    return written


def _variable(name: str, written: str) -> str:
    if written not in os.environ:  # It may be the key itself, so it is not repeated.
        raise InputError(f"{name} must be the name of an environment variable that is set")
    return written


_REQUEST: dict[str, _Reader] = {
    "temperature": _real(0, 10),
    "top_p": _real(0, 1),
    "max_tokens": _whole(1, MAX_TOKENS),
    "max_completion_tokens": _whole(1, MAX_TOKENS),
    "reasoning_effort": _word,
}
_CONNECTION: dict[str, _Reader] = {"timeout": _real(0.001, 86_400), "max_retries": _whole(0, 1000)}
_AGENT: dict[str, _Reader] = {
    "attempts": _whole(1, MAX_ATTEMPTS),
    "concurrency": _whole(1, MAX_CONCURRENCY),
    "cache": _word,
}
OPTIONS = _REQUEST | _CONNECTION | _AGENT | {"key_variable": _variable}
_IN_THE_NAME = *_REQUEST, "attempts", "key_variable"  # What it takes to meet the same player again.


def names_a_server(spec: object) -> bool:
    return isinstance(spec, str) and _IS_A_SPEC.match(spec) is not None


class ServerSpec(NamedTuple):
    model: str
    url: str
    options: dict[str, Any]

    @classmethod
    def parse(cls, spec: str) -> "ServerSpec":
        """No message repeats the spec, which may hold a key by mistake."""
        if not (parts := _PARTS.fullmatch(spec)) or not parts[1].strip():
            raise InputError(f"a language model needs its name and its server's address: {FORM}")
        options: dict[str, Any] = {}
        for option in filter(None, map(str.strip, parts[3].split(","))):
            name, _, written = (each.strip() for each in option.partition("="))
            if name not in OPTIONS:
                meant = "" if "key" in name else closest(name, OPTIONS)
                advice = f"did you mean {meant!r}?" if meant else f"there are {', '.join(OPTIONS)}"
                raise InputError(f"a language model has no such option: {advice}")
            if name in options:
                raise InputError(f"the language model is given {name} twice")
            options[name] = OPTIONS[name](name, written)
        return cls(parts[1].strip(), _checked_address(parts[2].strip()), options)

    @property
    def name(self) -> str:
        options = (f"{key}={value}" for key, value in self._among(_IN_THE_NAME).items())
        return ",".join([f"llm:{self.model}@{self.url}", *options])

    def agent(self) -> LanguageModel:
        options = {"request": self._among(_REQUEST), "connection": self._among(_CONNECTION)}
        key_variable = self.options.get("key_variable", KEY_VARIABLE)
        server = Server(self.model, self.url, name=self.name, key_variable=key_variable, **options)
        return LanguageModel(server, **self._among(_AGENT))

    def _among(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: self.options[name] for name in names if name in self.options}


def _checked_address(url: str) -> str:
    if re.search("[@?#]", url):
        raise InputError(
            "a server's address is shown and stored, so it may hold no password and no query. "
            f"Put the key in the environment variable {KEY_VARIABLE}"
        )
    try:
        is_whole = (address := urlsplit(url)).hostname and address.port != 0
    except ValueError:
        is_whole = False
    if not is_whole or not url.isprintable() or " " in url:
        raise InputError(f"{url!r} is no address: {FORM}")
    return url.rstrip("/")
